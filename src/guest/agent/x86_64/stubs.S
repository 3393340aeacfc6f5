/* SPDX-License-Identifier: MIT
 * The return stubs. Stub i calls a function's body, reports the exit, and returns to entry i of its table.
 * An entry never changes once set, so control flow and unwinding depend on no state of ours.
 *
 * A stub takes no stack, and no one rule says so to every unwinder. libgcc tells frames apart by their
 * addresses, so a stub's must differ from its callee's. Savannah's libunwind 1.6 takes a frame's address for
 * the caller's rsp, whatever the rule for rsp says, so for it they must be equal. So a stub unwinds in two
 * steps. The first gives an odd address and an even rsp, and the second sees which of them it was left with. */
#include "guest/agent/stub_count.h"

#define DW_EH_PE_pcrel_sdata4 0x1b
#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_dup 0x12
#define DW_OP_drop 0x13
#define DW_OP_over 0x14
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_mul 0x1e
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_OP_shl 0x24
#define DW_OP_bra 0x28
#define DW_OP_ge 0x2a
#define DW_OP_ne 0x2e
#define DW_OP_lit(n) (0x30 + n)
#define DW_OP_breg(n) (0x70 + n)
#define RSP 7
#define R11 11
#define RIP 16

/* Ten bytes, which round rip down to its stub and follow the offset that is stored @at bytes into it. */
#define FOLLOW(at) \
    DW_OP_breg(RIP), 0, DW_OP_const1s, 0xe0, DW_OP_and, DW_OP_plus_uconst, at, DW_OP_dup, DW_OP_deref, DW_OP_plus

    .bss
    .p2align 3
    .globl pl_stubs_returns
    .hidden pl_stubs_returns
pl_stubs_returns:
    .zero 8 * PL_STUBS

    .section .text.stubs, "ax", @progbits
    .p2align 5
    .globl pl_stubs
    .hidden pl_stubs
    .type pl_stubs, @function
pl_stubs:
    .cfi_startproc simple
    /* rsp + 1, and 8 more at the final ret. */
    .cfi_escape DW_CFA_def_cfa_expression, 11, DW_OP_breg(RSP), 1, DW_OP_breg(RIP), 0, \
        DW_OP_lit(31), DW_OP_and, DW_OP_lit(15), DW_OP_ge, DW_OP_lit(3), DW_OP_shl, DW_OP_plus
    .cfi_escape DW_CFA_val_expression, RSP, 2, DW_OP_plus_uconst, 1
    .cfi_escape DW_CFA_val_expression, R11, 10, FOLLOW(16)
    .cfi_escape DW_CFA_val_expression, RIP, 10, FOLLOW(24)
    .set index, 0
    .rept PL_STUBS
    call *-16(%rsp)
    call pl_exit_thunk
    push pl_stubs_returns + 8 * index(%rip)
    ret
    .quad pl_stubs_returns + 8 * index - .
    .quad .Lsecond_step - .
    .set index, index + 1
    .endr
    .cfi_endproc
    .size pl_stubs, . - pl_stubs

/* Never run. An unwinder comes here with r11 at the stub's entry in the table, and with rsp 1 or 2 past the
 * caller's. LLVM's libunwind tells frames with a personality apart by rsp, so only this one may have one. */
#define IS_ODD DW_OP_breg(RSP), 0, DW_OP_lit(1), DW_OP_and
#define CALLERS_RSP DW_OP_breg(RSP), 0x7e /* -2 */, IS_ODD, DW_OP_plus
    .type pl_stub_caller, @function
pl_stub_caller:
    .cfi_startproc simple
    .cfi_personality DW_EH_PE_pcrel_sdata4, pl_stub_personality
    /* The caller's rsp where rsp is odd, and otherwise 8 more. */
    .cfi_escape DW_CFA_def_cfa_expression, 9, DW_OP_breg(RSP), 6, IS_ODD, DW_OP_lit(7), DW_OP_mul, DW_OP_minus
    .cfi_escape DW_CFA_val_expression, RSP, 7, CALLERS_RSP
    /* On the stack if it is there, or else in the table. */
    .cfi_escape DW_CFA_expression, RIP, 20, CALLERS_RSP, DW_OP_lit(8), DW_OP_minus, DW_OP_breg(R11), 0, \
        DW_OP_over, DW_OP_deref, DW_OP_over, DW_OP_deref, DW_OP_ne, DW_OP_bra, 1, 0, DW_OP_drop
    int3
.Lsecond_step:
    int3
    .cfi_endproc
    .size pl_stub_caller, . - pl_stub_caller

    .section .note.GNU-stack, "", @progbits
