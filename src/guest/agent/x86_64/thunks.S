/* SPDX-License-Identifier: MIT
 * The passages between the program and the agent's C code. They preserve every register, since with
 * -fipa-ra a caller may keep values in any of them. */

.macro FUNCTION name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro END_FUNCTION name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro SAVE registers:vararg
    .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
.endm

.macro RESTORE registers:vararg
    .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
.endm

/* Callee-saved registers are the same at a call's entry and exit. A digest of them tells apart two calls
 * that share a stack address, as coroutines that copy their stacks do. */
.macro DIGEST to
    lea (%rbx,%rbp,2), \to
    lea (%r12,\to,2), \to
    lea (%r13,\to,2), \to
    lea (%r14,\to,2), \to
    lea (%r15,\to,2), \to
.endm

    .text

/* Jumped to at a function's entry, with the PlProbe in rax, and rax and rcx saved below the stack pointer. */
FUNCTION pl_enter_thunk
    lea -16(%rsp), %rsp
    .cfi_adjust_cfa_offset 16
    SAVE r11, r10, r9, r8, rdi, rsi, rdx
    mov %rsp, %rdi
    mov %rax, %rsi
    DIGEST %rdx
    call pl_enter
    mov %rdx, %rcx
    RESTORE rdx, rsi, rdi, r8, r9, r10, r11
    test %rcx, %rcx
    mov %rcx, -8(%rsp)          /* the stub */
    mov 8(%rsp), %rcx
    mov %rax, 8(%rsp)           /* the code; the red zone keeps both safe from signals */
    mov %rcx, %rax
    RESTORE rcx
    lea 8(%rsp), %rsp
    .cfi_adjust_cfa_offset -8
    jnz 1f
    jmp *-8(%rsp)
1:  lea 8(%rsp), %rsp           /* The stub's call takes the place of the caller's. */
    .cfi_adjust_cfa_offset -8
    jmp *-32(%rsp)
END_FUNCTION pl_enter_thunk

/* Called by a stub when the function has returned. Hand-written functions may return a result in the flags. */
FUNCTION pl_exit_thunk
    SAVE rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov %rax, %rsi
    lahf
    seto %al
    SAVE rax
    lea 80(%rsp), %rdi
    DIGEST %rdx
    lfence                      /* Or the end of a short function would run on behind the clock reading. */
    call pl_exit
    RESTORE rax
    add $127, %al
    sahf
    RESTORE r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    ret
END_FUNCTION pl_exit_thunk

/* Behaves as a patched function of site number \site, whose body follows. */
.macro PROBED site
    mov %rax, -8(%rsp)
    mov %rcx, -16(%rsp)
    lea 1f(%rip), %rax
    jmp pl_enter_thunk
    .p2align 3
1:  .long \site, 2f - 1b, 0, 0, 0, 0    /* a PlProbe */
2:
.endm

FUNCTION calibration_empty
    PROBED 0
    ret
END_FUNCTION calibration_empty

FUNCTION pl_calibration_cold
    PROBED 2
    ret
END_FUNCTION pl_calibration_cold

FUNCTION pl_calibration_round
    PROBED 1
    .rept 8                     /* PL_CALIBRATION_NESTED */
    call calibration_empty
    .endr
    ret
END_FUNCTION pl_calibration_round

/* Unwinders know a signal frame by these very bytes, provided that no rule covers them or the byte before. */
    nop
    .globl pl_return_from_signal
    .hidden pl_return_from_signal
pl_return_from_signal:
    movq $15, %rax
    syscall

    .section .note.GNU-stack, "", @progbits
