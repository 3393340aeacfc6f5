/* SPDX-License-Identifier: MIT
 * A blocking write that has moved some bytes when its thread is stopped returns that count, though the program
 * may rely on all being written. The recorder then sends the thread here, to move the rest and return the sum.
 * It has set up the call's registers, and put a PlTransferFrame below the red zone. */

#define RED_ZONE 128
#define FRAME 40

    .text
    .globl pl_transfer_resumed, pl_transfer_end
    .hidden pl_transfer_resumed, pl_transfer_end
    .type finish_transfer, @function
finish_transfer:
    .cfi_startproc              /* A thread can be cancelled here. */
    .cfi_signal_frame
    .cfi_def_cfa_offset RED_ZONE + FRAME
    .cfi_offset rip, -RED_ZONE - 8
    syscall
pl_transfer_resumed:
    test %rax, %rax
    jns 1f
    xor %eax, %eax              /* An error after the first bytes is not reported. */
1:  add (%rsp), %rax
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    lea 24(%rsp), %rsp
    .cfi_adjust_cfa_offset -24
    popf
    .cfi_adjust_cfa_offset -8
    ret $RED_ZONE
pl_transfer_end:
    .cfi_endproc
    .size finish_transfer, . - finish_transfer

    .section .note.GNU-stack, "", @progbits
