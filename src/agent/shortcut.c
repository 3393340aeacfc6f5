/* SPDX-License-Identifier: MIT */
#include "agent/shortcut.h"

#include "agent/arcs.h"
#include "agent/feature_reads.h"
#include "agent/measure.h"
#include "agent/memory.h"
#include "agent/ring.h"
#include "agent/stubs.h"

_Static_assert(PL_WORDS(PlFrame) + PL_MAX_READS + PL_MAX_ATTACHED_TO_PROBE * PL_WORDS(PlAttached) +
                       PL_MAX_CALLEES * PL_WORDS(PlCallee) <=
                   PL_READY_FRAME_WORDS,
               "a ready frame has room for any call");

/* What is prepared holds for one epoch, so a new plan or an unloaded library is soon noticed. */
PL_RARE static bool prepare(PlThread *thread, PlReady *ready, const PlEntry *entry, const PlProbe *probe)
{
    if (probe->hook)
        return false;
    uint64_t return_address = entry->return_address;
    PlCounter *counter = pl_arcs_find(thread->slab, probe->site, return_address);
    const PlReads *reads = pl_measure_reads(probe);
    uint32_t count = reads ? reads->count : UINT32_MAX;
    uint64_t stub = pl_stub_at_hand(return_address);
    if (!counter->key || !stub || count > PL_MAX_READS || probe->flags & PL_PROBE_COUNT_ONLY ||
        pl_session->sites[probe->site].retire || !pl_session_is_live())
        return false;

    pl_memory_begin(thread);
    PlScratch *scratch = pl_thread_scratch(thread);
    PlFrame *frame = (PlFrame *)scratch->ready_frames[ready - thread->ready];
    *ready = (PlReady){ probe, return_address, stub, counter, reads, frame, count, thread->trusted_epoch };
    frame->below = NULL;
    frame->end = scratch->frames;
    frame->tail_calls = frame->is_direct_callee = 0;
    frame->call.arc = pl_arcs_of(thread->slab, counter) - thread->slab->arcs;
    frame->call.reads = reads->id;
    return true;
}

uint64_t pl_shortcut_begin(PlThread *thread, PlEntry *entry, const PlProbe *probe, uint64_t digest)
{
    PlReady *ready = &thread->ready[(entry->return_address + probe->site) % PL_READY_FRAMES];
    if (pl_unlikely(ready->probe != probe || ready->return_address != entry->return_address ||
                    ready->epoch != pl_memory_epoch() || !thread->may_load) &&
        !prepare(thread, ready, entry, probe))
        return 0;
    /* Loads come before stores, since in virtual machines a load often may not overtake a store. */
    PlReady copy = *ready;
    PlFrame *frame = copy.frame;
    uint64_t own_ticks = thread->own_ticks, measured = thread->measured;
    bool has_callees = pl_session->totals_callees;
    pl_features_read(thread, entry, probe, copy.reads, copy.count, frame->words);
    pl_cpu_add(&copy.counter->tally, PL_TALLY_STEP + 1); /* leaving the countdown as it is */
    frame->slot = &entry->return_address;
    frame->digest = digest;
    frame->own_ticks = own_ticks;
    frame->call.words = PL_WORDS(PlCall) + copy.count;
    frame->call.callee_count = 0;
    frame->call.has_callees = has_callees;
    frame->call.weight = 1;
    frame->call.nested = measured;
    thread->top = frame;
    if (has_callees)
        thread->counters = NULL;
    frame->call.start = pl_cpu_ticks();
    return copy.stub;
}

void pl_shortcut_end(PlThread *thread, PlFrame *frame)
{
    PlSlab *slab = thread->slab;
    PlArc *arc = &slab->arcs[frame->call.arc % PL_MAX_ARCS];
    uint64_t measured = arc->measured, now = pl_cpu_ticks();
    /* The time before the agent's share is taken out is no less, so no slow call is passed over. */
    if (pl_ring_passes_over(thread, measured, pl_since(now, frame->call.start))) {
        arc->measured = measured + 1;
    } else {
        pl_measure_stop_clock(thread, frame, now);
        pl_measure_publish(thread, &frame->call);
    }
    thread->top = NULL;
    thread->counters = slab->counters;
}
