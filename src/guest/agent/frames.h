/* SPDX-License-Identifier: MIT
 * frames.h: a thread's measured calls that have not returned yet.
 *
 * A frame is matched to its exit by the place of the return address. One that an exception, a longjmp or a
 * coroutine leaves behind is dropped later; only its measurement is lost. */
#pragma once

#include "guest/agent/thread.h"

struct PlFrame {
    PlFrame *below;
    uint64_t *slot;
    uint64_t digest; /* of the callee-saved registers */
    uint64_t *end;
    uint64_t own_ticks;    /* the thread's total when the call began */
    uint64_t entry_ticks;  /* what measuring it has cost so far */
    uint64_t scan_ticks;   /* the part of that spent on long strings and lists */
    uint32_t callee_calls; /* direct callees timed for its sake */
    uint16_t tail_calls;   /* frames below that share the slot */
    bool is_direct_callee; /* of the frame below, which totals its callees */
    PlRingCall call;       /* with a weight of 0 if it is timed only for the frame below */
    uint64_t words[];
};

/** Drops the frames that a new call at @slot proves dead. Returns the frame of its nearest measured caller.
 */
PlFrame *pl_frames_caller(PlThread *thread, const uint64_t *slot, bool is_tail_call);

/** Room for a frame with @words words above the top one, or NULL. */
PlFrame *pl_frames_reserve(const PlThread *thread, size_t words);

/** False deep in recursion, where the room is better spent on more frames than on their callees' totals. */
static inline bool pl_frames_have_room_to_spare(const PlThread *thread)
{
    return !thread->top || thread->top->end < pl_thread_scratch(thread)->frames + PL_SCRATCH_WORDS / 16;
}

/** The topmost frame of the call that returned through @slot, or NULL. */
PlFrame *pl_frames_find(const PlThread *thread, const uint64_t *slot);

/** While the top frame totals its callees, they must all reach the agent. */
static inline void pl_frames_set_top(PlThread *thread, PlFrame *top)
{
    thread->top = top;
    thread->counters = top && top->call.has_callees ? NULL : thread->slab->counters;
}
