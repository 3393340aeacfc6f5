/* SPDX-License-Identifier: MIT
 * script_samples.h: samples an interpreter's stacks with no signal and no thread.
 *
 * A stack changes only at a call or a return. So if the thread's CPU time is found to have passed the end of
 * a period just before one of those, the sample belongs to the stack that is about to change. */
#pragma once

#include "guest/agent/thread.h"

/** Counts the periods that have ended for the stack of @depth @sites, of which the innermost comes first.
 * Returns the tick before which no other period can end. */
uint64_t pl_script_samples_take(const PlThread *thread, const uint32_t *sites, uint32_t depth);
