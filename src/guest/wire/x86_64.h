/* SPDX-License-Identifier: MIT
 * x86_64.h: the sizes on which guest/agent/x86_64 and capture/x86_64 must agree. */
#pragma once

#include <stdint.h>

enum {
    PL_JUMP_SIZE = 5,
    PL_STUB_SIZE = 32,
    PL_STUB_STACK_SKEW = 2, /* how far past the truth a stub's unwind rules put its caller's stack pointer */
    PL_SAVED_REGISTERS = 8, /* those that may hold arguments, as PL_READ_REGISTER counts them */
};

/* What guest/agent/x86_64/transfer.S finds on the stack. */
typedef struct {
    uint64_t bytes_moved, buffer, size, flags, pc;
} PlTransferFrame;
