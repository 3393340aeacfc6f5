/* SPDX-License-Identifier: MIT
 * calls.h: keeps a signal handler out of the state that the agent is changing in its thread. */
#pragma once

#include <stdbool.h>

/** Marks the thread, whose stack is now at @stack. False if the agent has been interrupted.
 * Look at the thread's state only after this, since a handler that forks before it wipes that state. */
bool pl_calls_become_busy(const void *stack);
void pl_calls_become_idle(void);
bool pl_calls_is_busy(void);
