/* SPDX-License-Identifier: MIT
 * forks.h: a fork in a signal handler that has interrupted the agent.
 *
 * If the child returns from the handler, the agent's work goes on there, with pointers into the thread's
 * state and its slab. Other children start afresh, but this one needs copies at the same addresses. */
#pragma once

/** Returns what @original_fork does. The calling thread must have a slab. */
int pl_fork_amid_work(int (*original_fork)(void));
