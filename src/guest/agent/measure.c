/* SPDX-License-Identifier: MIT */
#include "guest/agent/measure.h"

#include "guest/agent/arcs.h"
#include "guest/agent/feature_reads.h"
#include "guest/agent/memory.h"
#include "guest/agent/meters.h"
#include "guest/agent/rate_control.h"
#include "guest/agent/reference_loop.h"
#include "guest/agent/ring.h"
#include "guest/agent/stubs.h"

enum {
    MOST_TAIL_CALLS = 256,
    MOST_CALLEE_CALLS = 1 << 17, /* Past this a call gives up totalling its callees. */
    MEAN_CALLS = 8,
    WORD_TICKS = 24,    /* about what the recorder spends on each word of a call */
    CALLEE_TICKS = 300, /* about what timing one callee costs */
    COOLING_TICKS =
        1 << 14, /* After this long, other code has pushed the agent's out of the nearest caches. */
    COLD_CALLS_PER_CALIBRATION = 16,
};

void pl_work_begin(const PlThread *thread, PlWork *work)
{
    if (work->start || (pl_settings.every && !thread->top))
        return;
    work->start = pl_cpu_ticks();
    if (pl_unlikely(pl_settings.meters) && thread->top)
        pl_meters_read(thread, work->totals);
}

PL_RARE static void account_meters(PlThread *thread, uint64_t *totals, bool was_open)
{
    uint64_t now[PL_METRIC_COUNT];
    pl_meters_read(thread, now);
    for (unsigned i = 0; i < pl_settings.meter_count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): opening the work read them. */
        if (was_open && thread->top && now[i] != PL_MISSING && totals[i] != PL_MISSING)
            thread->own[i] += pl_since(now[i], totals[i]);
        totals[i] = now[i];
    }
}

uint64_t pl_work_end(PlThread *thread, PlWork *work)
{
    if (pl_unlikely(pl_settings.meters))
        account_meters(thread, work->totals, work->start);
    uint64_t now = pl_cpu_ticks();
    if (work->start)
        thread->own_ticks += pl_since(now, work->start);
    work->start = 0;
    return thread->worked_at = now;
}

bool pl_measure_wants_cold_calibration(PlThread *thread)
{
    return thread->slab && pl_sandbox != PL_NO_CLOCK &&
           pl_thread_random(thread) % COLD_CALLS_PER_CALIBRATION == 0 &&
           pl_since(pl_cpu_ticks(), thread->worked_at) > COOLING_TICKS;
}

const PlReads *pl_measure_reads(const PlProbe *probe)
{
    uint32_t offset = pl_load(&pl_session->sites[probe->site].reads);
    return offset && offset < PL_ARENA_SIZE ? (const PlReads *)(pl_session->arena + offset) : NULL;
}

static PlFrame *open_frame(PlThread *thread, const PlCandidate *candidate, const PlWork *work,
                           bool is_tail_call)
{
    uint64_t *slot = &candidate->entry->return_address;
    PlFrame *caller = pl_frames_caller(thread, slot, is_tail_call);
    bool is_direct_callee = candidate->arc && caller && caller == thread->top && caller->call.has_callees;
    unsigned tail_calls = caller && caller->slot == slot ? caller->tail_calls + 1 : 0;
    if (candidate->arc && !candidate->arc->enclosing && caller && caller->call.weight)
        candidate->arc->enclosing = thread->slab->arcs[caller->call.arc % PL_MAX_ARCS].site + 1;
    if (candidate->arc && !candidate->weight && !is_direct_callee)
        return NULL;

    const PlReads *reads = candidate->arc && candidate->weight ? pl_measure_reads(candidate->probe) : NULL;
    uint32_t read_count = candidate->weight ? pl_measure_feature_words(reads) : 0,
             meters = pl_settings.meter_count;
    bool has_callees = reads && pl_session->totals_callees && pl_frames_have_room_to_spare(thread) &&
                       (pl_settings.every == 1 || work->start >= candidate->arc->detail_at);
    size_t words = meters + read_count + PL_MAX_ATTACHED_TO_PROBE * PL_WORDS(PlAttached) +
                   (has_callees ? PL_MAX_CALLEES * PL_WORDS(PlCallee) : 0);
    PlFrame *frame = tail_calls < MOST_TAIL_CALLS ? pl_frames_reserve(thread, words) : NULL;
    if (!frame) {
        if (caller)
            caller->call.has_callees = false;
        pl_session_lose(PL_LOSS_TOO_DEEP);
        return NULL;
    }

    frame->slot = slot;
    frame->digest = candidate->digest;
    frame->callee_calls = 0;
    frame->tail_calls = tail_calls;
    frame->is_direct_callee = is_direct_callee;
    frame->call = (PlRingCall){
        .words = PL_WORDS(PlRingCall) + meters + read_count,
        .has_callees = has_callees,
        .arc = candidate->arc ? candidate->arc - thread->slab->arcs : 0,
        .weight = candidate->weight,
        .reads = reads ? reads->id : 0,
        .is_cold = pl_since(work->start ? work->start : pl_cpu_ticks(), thread->worked_at) > COOLING_TICKS,
        .nested = thread->measured,
        .bytes_read = pl_totals.bytes_read,
    };
    if (candidate->weight)
        pl_arcs_identify(thread, &frame->call);
    frame->words[meters ? meters - 1 : 0] = 0; /* Any page fault must come before the meters are read. */
    thread->scan_ticks = 0;
    if (reads) {
        pl_memory_begin(thread);
        pl_features_read(thread, candidate->entry, candidate->probe, reads, read_count,
                         frame->words + meters);
    }
    /* The function may get features later, and its arguments are then worked out from these. */
    for (unsigned i = 0; !reads && i < read_count; i++)
        frame->words[meters + i] = pl_cpu_register(candidate->entry, i);
    frame->scan_ticks = thread->scan_ticks;
    return frame;
}

uint64_t pl_measure_begin(PlThread *thread, const PlCandidate *candidate, PlWork *work)
{
    bool is_tail_call = pl_is_stub(candidate->entry->return_address);
    uint64_t stub = is_tail_call ? 0 : pl_stub_for(candidate->entry->return_address);
    PlFrame *frame = stub || is_tail_call ? open_frame(thread, candidate, work, is_tail_call) : NULL;
    __builtin_prefetch((const void *)stub);
    uint64_t began = work->start, now = pl_work_end(thread, work);
    if (!frame) {
        pl_frames_set_top(thread, thread->top);
        return 0;
    }
    for (unsigned i = pl_settings.meter_count; i-- > 0;)
        frame->words[i] = pl_work_programs_total(thread, work, i);
    frame->call.start = now;
    frame->own_ticks = thread->own_ticks;
    frame->entry_ticks = began ? pl_since(now, began) : 0;
    pl_frames_set_top(thread, frame);
    return stub;
}

static void add_callee(PlFrame *caller, uint32_t site, const PlRingCall *call)
{
    PlCallee *callees = (PlCallee *)((uint64_t *)&caller->call + caller->call.words);
    unsigned i = 0;
    while (i < caller->call.callee_count && callees[i].site != site)
        i++;
    if (++caller->callee_calls > MOST_CALLEE_CALLS && pl_settings.every != 1)
        caller->call.has_callees = false;
    if (i >= PL_MAX_CALLEES)
        return;
    if (i == caller->call.callee_count) {
        caller->call.callee_count++;
        callees[i] = (PlCallee){ .site = site };
    }
    callees[i].calls++;
    callees[i].ticks += call->ticks;
    callees[i].nested += call->nested;
}

void pl_measure_stop_clock(PlThread *thread, PlFrame *frame, uint64_t now, uint64_t result)
{
    uint64_t ticks = pl_since(now - frame->call.start, thread->own_ticks - frame->own_ticks),
             measured = thread->measured;
    frame->call.nested = pl_since(measured, frame->call.nested);
    frame->call.ticks = ticks;
    frame->call.result = result;
    frame->call.bytes_read = pl_since(pl_totals.bytes_read, frame->call.bytes_read);
    thread->measured = measured + 1;
}

void pl_measure_publish(PlThread *thread, PlRingCall *call)
{
    PlArc *arc = &thread->slab->arcs[call->arc % PL_MAX_ARCS];
    if (pl_unlikely(call->lacks_index))
        pl_arcs_identify(thread, call);
    if (call->has_callees)
        call->words += call->callee_count * PL_WORDS(PlCallee);
    else
        call->callee_count = 0;
    call->reference_loop = pl_reference_loop_at(thread, call->start + call->ticks);
    pl_ring_write(thread, call);
    arc->measured++;
}

static void close_frame(PlThread *thread, PlFrame *frame, const PlWork *work, uint64_t now, uint64_t result)
{
    PlRingCall *call = &frame->call;
    PlArc *arc = &thread->slab->arcs[call->arc % PL_MAX_ARCS];
    pl_measure_stop_clock(thread, frame, now, result);
    if (frame->is_direct_callee && frame->below->call.has_callees)
        add_callee(frame->below, arc->site, call);
    if (!call->weight)
        return;

    for (unsigned i = pl_settings.meter_count; i-- > 0;) {
        uint64_t total = pl_work_programs_total(thread, work, i);
        frame->words[i] = total == PL_MISSING || frame->words[i] == PL_MISSING
                              ? PL_MISSING
                              : pl_since(total, frame->words[i]);
    }
    arc->mean_ticks += (int64_t)(call->ticks - arc->mean_ticks) / (arc->measured ? MEAN_CALLS : 1);
    pl_measure_publish(thread, call);
    if (pl_settings.every == 1)
        return;
    pl_rate_charge(thread, arc, now, frame->entry_ticks + (uint64_t)call->words * WORD_TICKS,
                   (uint64_t)frame->callee_calls * CALLEE_TICKS);
    if (pl_unlikely(frame->scan_ticks))
        pl_rate_charge_scan(thread, arc, frame->scan_ticks, call->ticks);
}

void pl_measure_end(PlThread *thread, const uint64_t *slot, uint64_t digest, uint64_t now, uint64_t result)
{
    uint64_t totals[PL_METRIC_COUNT];
    PlWork work = { now, totals };
    if (pl_unlikely(pl_settings.meters))
        pl_meters_read(thread, work.totals);
    PlFrame *frame = pl_frames_find(thread, slot);
    if (!frame || frame->digest != digest)
        return;
    if (frame != thread->top) /* A callee never returned, so the totals are incomplete. */
        frame->call.has_callees = false;
    for (unsigned sharing = frame->tail_calls + 1; frame && sharing--; frame = frame->below)
        if (frame->digest == digest)
            close_frame(thread, frame, &work, now, result);
    pl_frames_set_top(thread, frame);
    if (frame || !pl_settings.every)
        pl_work_end(thread, &work);
}
