/* SPDX-License-Identifier: MIT */
#include "guest/agent/busy.h"

#include "guest/agent/session.h"

#include <signal.h>

/* A signal handler's frames lie at least this far below the code that it interrupted. */
enum { SIGNAL_FRAME_SIZE = 512 };

/* While the agent is at work in this thread, the stack address at which it began. */
static __thread uint64_t busy_at;

PL_RARE static bool is_on_signal_stack(void)
{
    stack_t stack = { .ss_flags = SS_ONSTACK };
    if (!pl_sandbox)
        pl_syscall(SYS_sigaltstack, NULL, &stack);
    return stack.ss_flags & SS_ONSTACK;
}

void pl_busy_mark(const void *stack)
{
    busy_at = (uint64_t)stack;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* False in a signal handler that has interrupted the agent. A handler that jumped out, as after a stack
 * overflow, has left the mark behind; the stack has then shrunk back past it. */
bool pl_busy_begin(const void *stack)
{
    if (pl_unlikely(busy_at) && ((uint64_t)stack < busy_at - SIGNAL_FRAME_SIZE || is_on_signal_stack()))
        return false;
    pl_busy_mark(stack);
    return true;
}

void pl_busy_end(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    busy_at = 0;
}

bool pl_is_busy(void)
{
    return busy_at;
}

const uint64_t *pl_busy_place(void)
{
    return &busy_at;
}
