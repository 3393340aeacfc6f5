/* SPDX-License-Identifier: MIT */
#include "agent/ring.h"

enum { STRIDE = PL_RING_WORDS / 4, PATIENCE_MS = 5000, PREFETCH_WORDS = 64 };

/* Looks at the recorder's end of the ring, which is done once a stride since it costs a cache miss. */
static bool make_room(PlThread *thread, uint64_t end)
{
    static uint64_t stalled_tail = UINT64_MAX;
    PlSlab *slab = thread->slab;
    uint64_t tail = pl_load(&slab->tail);
    if (end - tail > STRIDE / 2 && end <= tail + PL_RING_WORDS)
        pl_session_wake_recorder();

    bool may_wait = pl_session->waits_for_room && !pl_sandbox && tail != stalled_tail;
    for (unsigned waited = 0; may_wait && end > tail + PL_RING_WORDS && pl_session_is_live(); waited++) {
        if (waited == PATIENCE_MS) {
            stalled_tail = tail;
            break;
        }
        uint32_t never_woken = 0;
        pl_session_wake_recorder();
        pl_wait(&never_woken, 0, 1);
        tail = pl_load(&slab->tail);
    }
    thread->ring_limit = end + STRIDE < tail + PL_RING_WORDS ? end + STRIDE : tail + PL_RING_WORDS;
    return end <= thread->ring_limit;
}

void pl_ring_write(PlThread *thread, const PlCall *call)
{
    PlSlab *slab = thread->slab;
    uint64_t head = slab->head, words = call->words;
    if (pl_unlikely(head + words > thread->ring_limit) && !make_room(thread, head + words)) {
        pl_session_lose(PL_LOSS_RING_FULL);
        return;
    }
    __builtin_prefetch(&slab->ring[(head + PREFETCH_WORDS) % PL_RING_WORDS], 1);
    for (uint64_t i = 0; i < words; i++)
        slab->ring[(head + i) % PL_RING_WORDS] = ((const uint64_t *)call)[i];
    pl_store(&slab->head, head + words);
}
