/* tail_calls.h: finds the callers that jumped, and so left no return address of their own.
 *
 * The code alone cannot tell which chain of jumps was taken, or what a pointer led to. The counts often can.
 */
#pragma once

#include "capture/record/recording.h"

/** Renames the callers of the arcs that a probed function's jump explains. Follows the last
 * pl_slabs_sum_counters(). */
void pl_tail_calls_infer(PlRecording *recording);
