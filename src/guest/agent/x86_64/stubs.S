/* SPDX-License-Identifier: MIT
 * The return stubs. Stub i calls a function's body, reports the exit, and returns to entry i of its table.
 * An entry never changes once set, so control flow and unwinding depend on no state of ours. */
#include "guest/agent/stub_pools.h"

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_dup 0x12
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_OP_shl 0x24
#define DW_OP_ge 0x2a
#define DW_OP_lit(n) (0x30 + n)
#define DW_OP_breg(n) (0x70 + n)
#define RSP 7
#define RIP 16

/* The frame's address is rsp + \distance, and 8 more at the final ret. */
.macro POOL name, count, distance
    .bss
    .p2align 3
    .globl \name\()_returns
    .hidden \name\()_returns
\name\()_returns:
    .zero 8 * \count

    .section .text.stubs, "ax", @progbits
    .p2align 5
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc simple
    .cfi_escape DW_CFA_def_cfa_expression, 11, DW_OP_breg(RSP), \distance, DW_OP_breg(RIP), 0, \
        DW_OP_lit(31), DW_OP_and, DW_OP_lit(15), DW_OP_ge, DW_OP_lit(3), DW_OP_shl, DW_OP_plus
    .if \distance
    .cfi_escape DW_CFA_val_expression, RSP, 2, DW_OP_lit(\distance), DW_OP_minus
    .endif
    /* Round rip down to the stub, and follow the offset that is stored 16 bytes into it. */
    .cfi_escape DW_CFA_expression, RIP, 10, DW_OP_breg(RIP), 0, DW_OP_const1s, 0xe0, DW_OP_and, \
        DW_OP_plus_uconst, 16, DW_OP_dup, DW_OP_deref, DW_OP_plus
    .set index, 0
    .rept \count
    call *-16(%rsp)
    call pl_exit_thunk
    push \name\()_returns + 8 * index(%rip)
    ret
    .quad \name\()_returns + 8 * index - .
    .quad 0
    .set index, index + 1
    .endr
    .cfi_endproc
    .size \name, . - \name
.endm

/* libgcc tells frames apart by their addresses, so a stub's must differ from its callee's. Savannah's
 * libunwind takes the frame's address for the caller's rsp, so for it they must be equal. */
POOL pl_stubs, PL_STUBS, 8
POOL pl_libunwind_stubs, PL_LIBUNWIND_STUBS, 0

    .section .note.GNU-stack, "", @progbits
