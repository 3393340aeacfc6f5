/* thread_block.h: where an agent that the dynamic loader does not know keeps its thread-local variables.
 *
 * glibc's thread control block ends in fields that it no longer uses, and keeps since AddressSanitizer
 * depends on its size (tcbhead_t, in sysdeps/x86_64/nptl/tls.h). They are zero in a new thread. */
#pragma once

#include <elf.h>

enum {
    PL_THREAD_BLOCK_SELF = 0x10, /* where it points to itself */
    PL_THREAD_BLOCK_SPARE = 0x80,
    PL_THREAD_BLOCK_SIZE = 0x2c0,
    PL_RELOCATION_RELATIVE = R_X86_64_RELATIVE,
};

/* What /proc/PID/status has under this name if the processor would reject a changed return address. */
#define PL_SHADOW_STACK_FIELD "x86_Thread_features"
#define PL_SHADOW_STACK_WORD "shstk"
