/* SPDX-License-Identifier: MIT
 * busy.h: keeps a signal handler out of the state that the agent is changing in its thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Marks the thread, whose stack is now at @stack. False if the agent has been interrupted.
 * Look at the thread's state only after this, since a handler that forks before it wipes that state. */
bool pl_busy_begin(const void *stack);
/** The same for a thread that is known to have no mark. */
void pl_busy_mark(const void *stack);
void pl_busy_end(void);
bool pl_is_busy(void);
/** Where the calling thread has its mark, which is 0 unless it is busy. */
const uint64_t *pl_busy_place(void);
