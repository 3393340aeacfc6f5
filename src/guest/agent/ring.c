/* SPDX-License-Identifier: MIT */
#include "guest/agent/ring.h"

enum {
    STRIDE = PL_RING_WORDS / 32,
    NEARLY_FULL = PL_RING_WORDS / 4 * 3,
    PATIENCE_MS = 5000,
    MOST_THINNING = 10,
    SLOW_FACTOR = 8,
    RARE_CALLS = 1024,
    STRIDE_TICKS = STRIDE * 256,
    EBB_TICKS = 1 << 16
};

/* A flood is calls that outrun the recorder, or that go on coming so fast as to keep it busy. */
static void choose_thinning(PlThread *thread, uint64_t backlog, const PlRingCall *call)
{
    bool is_torrent =
        thread->slab->head > PL_RING_WORDS / 2 && call->start - thread->stride_began < STRIDE_TICKS;
    thread->stride_began = call->start;
    /* The long time since the last thinned call passes for an ebb, which ends a thinning that has just begun.
     * So a burst that fits in the ring is stored whole; but now calls are about to be lost. */
    if (backlog > NEARLY_FULL)
        thread->written_at = call->start;
    thread->thinning += (is_torrent || backlog > PL_RING_WORDS / 2) && thread->thinning < MOST_THINNING;
    /* Slow calls are all written, so @call is often one. It must not put the mark above its own kind. */
    uint64_t mark = thread->slow_ticks, ticks = mark && call->ticks > mark ? mark : call->ticks;
    thread->slow_ticks = mark ? (mark + ticks * SLOW_FACTOR) / 2 : ticks * SLOW_FACTOR;
}

/* Looks at the recorder's end of the ring, which is done once a stride since it costs a cache miss. */
PL_RARE static bool make_room(PlThread *thread, uint64_t end, const PlRingCall *call)
{
    static uint64_t stalled_tail = UINT64_MAX;
    PlSlab *slab = thread->slab;
    uint64_t tail = pl_load(&slab->tail);
    if (end - tail > PL_RING_WORDS / 8 && end <= tail + PL_RING_WORDS && !thread->thinning)
        pl_session_wake_recorder();
    if (pl_settings.every && !pl_session->waits_for_room) /* An adaptive rate makes no lasting flood. */
        choose_thinning(thread, end - tail, call);

    pl_settings.times_every_call &= pl_session_is_live();
    bool may_wait = pl_session->waits_for_room && !pl_sandbox && tail != stalled_tail;
    for (unsigned waited = 0; may_wait && end > tail + PL_RING_WORDS && pl_session_is_live(); waited++) {
        if (waited == PATIENCE_MS) {
            stalled_tail = tail;
            break;
        }
        pl_session_wake_recorder();
        pl_sleep(1);
        tail = pl_load(&slab->tail);
    }
    thread->ring_limit = end + STRIDE < tail + PL_RING_WORDS ? end + STRIDE : tail + PL_RING_WORDS;
    return end <= thread->ring_limit;
}

__attribute__((noinline)) static void append(PlThread *thread, const PlRingCall *call)
{
    PlSlab *slab = thread->slab;
    uint64_t head = slab->head, words = call->words;
    if (pl_unlikely(head + words > thread->ring_limit) && !make_room(thread, head + words, call)) {
        pl_session_lose(PL_LOSS_RING_FULL);
        return;
    }
    for (uint64_t i = 0; i < words; i++)
        slab->ring[(head + i) % PL_RING_WORDS] = ((const uint64_t *)call)[i];
    pl_store(&slab->head, head + words);
}

/* @call stands for those passed over since the last one, and the next gap is drawn. A slow call would have
 * been written in any case, so it stands for no other. */
__attribute__((noinline)) static void append_and_thin(PlThread *thread, PlRingCall *call)
{
    if (thread->thinning && !thread->to_pass && call->ticks <= thread->slow_ticks) {
        PlSlab *slab = thread->slab;
        uint64_t weight = (uint64_t)call->weight * (thread->gap + 1);
        call->weight = weight < UINT32_MAX ? weight : UINT32_MAX;
        slab->thinned += thread->gap;
        thread->thinning -= call->start - thread->written_at > EBB_TICKS; /* The flood may be over. */
        thread->written_at = call->start;
        thread->to_pass = thread->gap = pl_thread_random(thread) % ((2u << thread->thinning) - 1);
    }
    append(thread, call);
}

bool pl_ring_passes_over(PlThread *thread, uint64_t measured, uint64_t ticks)
{
    /* One function's flood must not wash away another's few calls. */
    if (!thread->to_pass || measured < RARE_CALLS || ticks > thread->slow_ticks)
        return false;
    thread->to_pass--;
    return true;
}

void pl_ring_write(PlThread *thread, PlRingCall *call)
{
    uint64_t measured = thread->slab->arcs[call->arc % PL_MAX_ARCS].measured;
    if (measured < RARE_CALLS)
        append(thread, call);
    else if (!pl_ring_passes_over(thread, measured, call->ticks))
        append_and_thin(thread, call);
}
