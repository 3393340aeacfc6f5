/* SPDX-License-Identifier: MIT */
#include "guest/agent/fast_path.h"

#include "guest/agent/arcs.h"
#include "guest/agent/epoch.h"
#include "guest/agent/feature_reads.h"
#include "guest/agent/measure.h"
#include "guest/agent/memory.h"
#include "guest/agent/meters.h"
#include "guest/agent/ring.h"
#include "guest/agent/stubs.h"

_Static_assert(PL_WORDS(PlFrame) + PL_MAX_READS + PL_MAX_ATTACHED_TO_PROBE * PL_WORDS(PlAttached) +
                       PL_MAX_CALLEES * PL_WORDS(PlCallee) <=
                   PL_READY_FRAME_WORDS,
               "a ready frame has room for any call");

static PlReady *ready_for(PlThread *thread, const PlEntry *entry, const PlProbe *probe)
{
    return &thread->ready[(entry->return_address + probe->site) % PL_READY_FRAMES];
}

/* What is prepared holds for one epoch, so a new plan or an unloaded library is soon noticed. */
void pl_fast_path_prepare(PlThread *thread, const PlEntry *entry, const PlProbe *probe)
{
    PlReady *ready = ready_for(thread, entry, probe);
    uint64_t return_address = entry->return_address;
    if (ready->probe == probe && ready->return_address == return_address && ready->epoch == pl_epoch_now())
        return;
    PlCounter *counter = pl_arcs_find(thread->slab, probe->site, return_address);
    const PlReads *reads = pl_measure_reads(probe);
    uint64_t stub = pl_stub_at_hand(return_address);
    pl_memory_begin(thread);
    if (!counter->key || !stub || !reads || reads->count > PL_MAX_READS ||
        probe->flags & PL_PROBE_COUNT_ONLY || pl_session->sites[probe->site].retire ||
        !pl_session_is_live() || !thread->may_load)
        return;

    PlScratch *scratch = pl_thread_scratch(thread);
    PlFrame *frame = (PlFrame *)scratch->ready_frames[ready - thread->ready];
    *ready = (PlReady){ probe,
                        return_address,
                        stub,
                        counter,
                        reads,
                        frame,
                        thread->epoch,
                        .call = { .words = PL_WORDS(PlRingCall) + reads->count,
                                  .has_callees = pl_session->totals_callees,
                                  .arc = pl_arcs_of(thread->slab, counter) - thread->slab->arcs,
                                  .weight = 1,
                                  .reads = reads->id,
                                  .lacks_index = true } };
    frame->below = NULL;
    frame->end = scratch->frames;
    frame->tail_calls = frame->is_direct_callee = 0;
}

uint64_t pl_fast_path_begin(PlThread *thread, PlEntry *entry, const PlProbe *probe, uint64_t digest)
{
    const PlReady *ready = ready_for(thread, entry, probe);
    if (pl_unlikely(ready->probe != probe || ready->return_address != entry->return_address || thread->top ||
                    ready->epoch != pl_epoch_now()))
        return 0;
    PlFrame *frame = ready->frame;
    frame->digest = digest;
    if (pl_unlikely(!pl_features_read_quickly(thread, entry, ready->reads, frame->words)))
        return 0;
    frame->slot = &entry->return_address;
    frame->own_ticks = thread->own_ticks;
    __builtin_memcpy(&frame->call, &ready->call, offsetof(PlRingCall, nested));
    frame->call.nested = thread->measured;
    frame->call.bytes_read = pl_totals.bytes_read;
    pl_cpu_add(&ready->counter->tally, PL_TALLY_STEP + 1); /* leaving the countdown as it is */
    if (!thread->to_pass)                                  /* Otherwise it will hardly be written. */
        pl_arcs_identify(thread, &frame->call);
    thread->top = frame;
    if (ready->call.has_callees)
        thread->counters = NULL;
    uint64_t stub = ready->stub;
    frame->call.start = pl_cpu_ticks();
    return stub;
}

static void close_only_frame(PlThread *thread)
{
    thread->top = NULL;
    thread->counters = thread->slab->counters;
}

/* The time before the agent's share is taken out is no less, so no slow call is passed over. */
bool pl_fast_path_pass_over(PlThread *thread, const PlFrame *frame, uint64_t now)
{
    PlArc *arc = &thread->slab->arcs[frame->call.arc % PL_MAX_ARCS];
    if (pl_unlikely(!pl_ring_passes_over(thread, arc->measured, now - frame->call.start)))
        return false;
    arc->measured++;
    close_only_frame(thread);
    return true;
}

void pl_fast_path_end(PlThread *thread, PlFrame *frame, uint64_t now, uint64_t result)
{
    pl_measure_stop_clock(thread, frame, now, result);
    pl_measure_publish(thread, &frame->call);
    close_only_frame(thread);
}
