/* SPDX-License-Identifier: MIT
 * calls.h: keeps a signal handler out of the state that the agent is changing in its thread. */
#pragma once

#include <stdbool.h>

/** Marks the thread, whose stack is now at @stack. False if the agent has been interrupted. */
bool pl_calls_become_busy(const void *stack);
void pl_calls_become_idle(void);
