/* SPDX-License-Identifier: MIT */
#include "guest/agent/frames.h"

/* Frames at lower addresses than a new call are dead if on the same stack, but alive if on another, and we
 * cannot tell. A few get the benefit of the doubt. */
enum { MOST_DOUBTFUL = 16, MOST_SEARCHED = 1 << 12 };

PlFrame *pl_frames_caller(PlThread *thread, const uint64_t *slot, bool is_tail_call)
{
    PlFrame *frame = thread->top;
    unsigned doubtful = 0;
    for (; frame && (frame->slot < slot || (frame->slot == slot && !is_tail_call)); frame = frame->below) {
        frame->call.has_callees = false;
        if (frame->slot == slot || ++doubtful > MOST_DOUBTFUL)
            thread->top = frame->below;
    }
    if (doubtful > MOST_DOUBTFUL || (frame && frame->slot == slot))
        thread->top = frame;
    return frame;
}

PlFrame *pl_frames_reserve(const PlThread *thread, size_t words)
{
    PlScratch *scratch = pl_thread_scratch(thread);
    PlFrame *frame = (PlFrame *)(thread->top ? thread->top->end : scratch->frames);
    if ((void *)(frame->words + words) > (void *)(scratch + 1))
        return NULL;
    frame->below = thread->top;
    frame->end = frame->words + words;
    return frame;
}

PlFrame *pl_frames_find(const PlThread *thread, const uint64_t *slot)
{
    PlFrame *frame = thread->top;
    for (unsigned outer = 0; frame && frame->slot != slot; frame = frame->below)
        if (frame->slot > slot && ++outer > MOST_SEARCHED)
            return NULL;
    return frame;
}
