/* SPDX-License-Identifier: MIT
 * fast_path.h: a short way through the agent for calls that repeat.
 *
 * Under --every 1 no budget limits what measuring costs, so the commonest case is made cheap: a call with no
 * metric but time, outside any other measured call. A few recent arcs each keep a frame that is ready but for
 * the values. The caller of these must have marked the thread busy. */
#pragma once

#include "guest/agent/thread.h"

/** Counts a call and starts measuring it. Returns the stub, or 0 to ask for the long way. It calls nothing,
 * so that no register need be saved a second time. */
uint64_t pl_fast_path_begin(PlThread *thread, PlEntry *entry, const PlProbe *probe, uint64_t digest);

/** Lets later calls like this one, which is going the long way, take the fast path if they can. */
void pl_fast_path_prepare(PlThread *thread, const PlEntry *entry, const PlProbe *probe);

/** Finishes the call of @frame, which lies in no other, if it is thinned away at tick @now. Calls nothing
 * either. */
bool pl_fast_path_pass_over(PlThread *thread, const PlFrame *frame, uint64_t now);

/** Finishes it otherwise. */
void pl_fast_path_end(PlThread *thread, PlFrame *frame, uint64_t now, uint64_t result);
