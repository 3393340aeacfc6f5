/* SPDX-License-Identifier: MIT
 * -fsanitize-coverage=trace-pc calls this function at the start of every basic block. It does nothing until
 * the agent patches it to count. Assembly keeps compiler flags from instrumenting, inlining or shrinking it. */
    .text
    .p2align 4
    .globl __sanitizer_cov_trace_pc
    .type __sanitizer_cov_trace_pc, @function
__sanitizer_cov_trace_pc:
    .cfi_startproc
    .byte 0x0f, 0x1f, 0x44, 0x00, 0x00 /* One no-op, as long as the jump that replaces it. */
    ret
    .cfi_endproc
    .size __sanitizer_cov_trace_pc, . - __sanitizer_cov_trace_pc

    .section .note.GNU-stack, "", @progbits
