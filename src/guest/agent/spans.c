/* SPDX-License-Identifier: MIT */
#include "guest/agent/spans.h"

#include "guest/agent/arcs.h"
#include "guest/agent/attached.h"
#include "guest/agent/measure.h"
#include "guest/agent/meters.h"
#include "guest/agent/rate_control.h"

#include <sys/mman.h>

enum {
    POOL_BITS = 14,
    POOL = 1 << POOL_BITS,
    NEIGHBOURS = 8, /* Spans are tried in runs of this length, from random places. */
    MOST_TRIES = 32 * NEIGHBOURS,
    CLAIMED = 1, /* in place of the id of a span that is being ended */
};

/* Fork wipes the pool, so a span ends only in the process that began it. */
static PlSpan *pool;
static uint64_t serial;
static __thread uint32_t likely_free;

PL_RARE static void map_pool(void)
{
    PlSpan *fresh = pl_sandbox ? NULL : pl_map(0, POOL * sizeof *pool), *none = NULL;
    if (fresh && (pl_syscall(SYS_madvise, fresh, POOL * sizeof *pool, MADV_WIPEONFORK) ||
                  !pl_claim(&pool, &none, fresh)))
        pl_syscall(SYS_munmap, fresh, POOL * sizeof *pool);
}

static PlSpan *take_span(PlThread *thread)
{
    if (pl_unlikely(!pl_load(&pool)))
        map_pool();
    uint64_t number = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
    for (unsigned tries = 1; pool && tries <= MOST_TRIES; tries++) {
        uint32_t index = likely_free++ % POOL;
        uint64_t none = 0;
        if (!pl_load(&pool[index].id) && pl_claim(&pool[index].id, &none, (number << POOL_BITS | index) << 1))
            return &pool[index];
        if (tries % NEIGHBOURS == 0)
            likely_free = pl_thread_random(thread);
    }
    pl_session_lose(PL_LOSS_NO_SPAN);
    return NULL;
}

PlSpan *pl_span_find(uint64_t id)
{
    PlSpan *span = pl_load(&pool) && id && id % 2 == 0 ? &pool[(id >> 1) % POOL] : NULL;
    return span && pl_load(&span->id) == id ? span : NULL;
}

/* A span's frame has an odd slot, just under that of the probed call around it, and so is taken for dead
 * along with that call. Its digest is its id. */
static bool is_span(const PlFrame *frame)
{
    return (uint64_t)frame->slot % 2;
}

static PlFrame *open_frame(PlThread *thread, const PlSpan *span, const PlFrame *caller, bool has_callees)
{
    size_t words = pl_settings.meter_count + PL_SAVED_REGISTERS + PL_MAX_ATTACHED * PL_WORDS(PlAttached) +
                   PL_MAX_CALLEES * PL_WORDS(PlCallee);
    PlFrame *frame = pl_frames_reserve(thread, words);
    if (!frame)
        return NULL;
    uint64_t around = caller ? (uint64_t)caller->slot : 0;
    frame->slot = (uint64_t *)(around % 2 ? around : around - 1);
    frame->digest = span->id;
    frame->scan_ticks = frame->callee_calls = frame->tail_calls = 0;
    frame->is_direct_callee = caller && caller == thread->top && caller->call.has_callees;
    frame->call = span->call;
    frame->call.has_callees = has_callees;
    frame->words[pl_settings.meter_count] = 0; /* Any page fault must come before the meters are read. */
    return frame;
}

static PlFrame *open_span(PlThread *thread, PlSpan *span, bool has_callees, const uint64_t *stack,
                          PlWork *work)
{
    while (thread->top && is_span(thread->top) && !pl_span_find(thread->top->digest))
        thread->top = thread->top->below; /* Another thread has ended it. */
    PlFrame *caller = pl_frames_caller(thread, stack, true);
    PlFrame *frame = open_frame(thread, span, caller, has_callees);
    span->has_frame = frame != NULL;
    if (!frame && caller)
        caller->call.has_callees = false;

    uint64_t began = work->start, now = pl_work_end(thread, work);
    span->call.start = now;
    span->own_ticks = thread->own_ticks;
    span->entry_ticks = began ? pl_since(now, began) : 0;
    if (frame) {
        for (unsigned i = 0; i < pl_settings.meter_count; i++)
            frame->words[i] = pl_work_programs_total(thread, work, i);
        frame->call.start = now;
        frame->own_ticks = thread->own_ticks;
    }
    pl_frames_set_top(thread, frame ? frame : thread->top);
    return frame;
}

static PlCounter *counter_of(PlThread *thread, uint32_t site, uint32_t caller)
{
    PlCounter *counter = pl_arcs_find(thread->slab, site, caller);
    return counter->key || pl_arcs_add(thread->slab, counter, site, caller) ? counter : NULL;
}

uint64_t pl_span_begin(PlThread *thread, uint32_t site, uint32_t caller, const uint64_t *stack)
{
    PlCounter *counter = counter_of(thread, site, caller);
    if (pl_unlikely(!counter)) {
        pl_session_count_without_arc(site, PL_LOSS_NO_ARC);
        return 0;
    }
    pl_cpu_add(&counter->tally, PL_TALLY_STEP);
    bool is_due = PL_TALLY_COUNTDOWN(counter->tally) < 0 || counter->key & PL_KEY_POKED;
    if (!is_due && thread->counters)
        return 0;
    if (pl_unlikely(pl_sandbox == PL_NO_CLOCK || !pl_session_is_live())) {
        pl_store(&counter->key, counter->key & ~PL_KEY_POKED);
        pl_rate_pass(counter, INT16_MAX);
        return 0;
    }

    uint64_t totals[PL_METRIC_COUNT];
    PlWork work = { 0, totals };
    pl_work_begin(thread, &work);
    PlArc *arc = pl_arcs_of(thread->slab, counter);
    uint32_t weight = is_due ? pl_rate_choose(thread, counter, arc, work.start) : 0;
    PlSpan *span = weight || !thread->counters ? take_span(thread) : NULL;
    if (!span) {
        if (!thread->counters && thread->top) { /* Its caller's totals would lack it. */
            thread->top->call.has_callees = false;
            pl_frames_set_top(thread, thread->top);
        }
        pl_work_end(thread, &work);
        return 0;
    }
    span->site = site;
    span->caller = caller;
    span->thread = thread;
    span->paused_ticks = span->excluded_ticks = span->attached_count = 0;
    /* A call without features is laid out as a probed one is, though its registers mean nothing. */
    bool has_features = pl_load(&pl_session->sites[site].reads);
    span->call = (PlRingCall){ .words = PL_WORDS(PlRingCall) + pl_settings.meter_count +
                                        (has_features ? 0 : PL_SAVED_REGISTERS),
                               .arc = arc - thread->slab->arcs,
                               .weight = weight,
                               .reads = has_features ? site + 1 : 0,
                               .nested = thread->measured };
    pl_arcs_identify(thread, &span->call);
    open_span(thread, span,
              weight && has_features && pl_session->totals_callees &&
                  (pl_settings.every == 1 || work.start >= arc->detail_at),
              stack, &work);
    return span->id;
}

static PlFrame *frame_of(const PlThread *thread, uint64_t id)
{
    PlFrame *frame = thread->top;
    while (frame && (!is_span(frame) || frame->digest != id))
        frame = frame->below;
    return frame;
}

/* Takes @frame out from under any others, and returns the frame that is to be on top. */
static PlFrame *unlink_frame(const PlThread *thread, PlFrame *frame)
{
    if (frame == thread->top)
        return frame->below;
    PlFrame *above = thread->top;
    while (above->below != frame)
        above = above->below;
    above->below = frame->below;
    above->is_direct_callee = false;
    frame->call.has_callees = false;
    return thread->top;
}

static void drop_frame(PlThread *thread, PlFrame *frame)
{
    if (frame->is_direct_callee)
        frame->below->call.has_callees = false;
    pl_frames_set_top(thread, unlink_frame(thread, frame));
}

static void end_with_frame(PlThread *thread, const PlSpan *span, PlFrame *frame, uint64_t now)
{
    /* Spans begun inside this one and still open were most likely left by a jump or an exception. */
    for (; thread->top != frame && is_span(thread->top); thread->top = thread->top->below)
        frame->call.has_callees = false;
    PlFrame *top = unlink_frame(thread, frame);
    pl_attached_insert(frame, span->attached, span->attached_count);
    frame->entry_ticks = span->entry_ticks + span->paused_ticks;
    thread->top = frame;
    pl_measure_end(thread, frame->slot, frame->digest, now, 0);
    pl_frames_set_top(thread, top);
}

static void end_with_time_alone(PlThread *thread, const PlSpan *span, uint64_t now)
{
    PlCounter *counter = span->call.weight ? counter_of(thread, span->site, span->caller) : NULL;
    if (!counter)
        return;
    struct {
        PlRingCall call;
        uint64_t words[PL_METRIC_COUNT + PL_SAVED_REGISTERS + PL_MAX_ATTACHED * PL_WORDS(PlAttached)];
    } record;
    PlArc *arc = pl_arcs_of(thread->slab, counter);
    bool is_nested = span->thread == thread;
    uint64_t own_ticks = span->excluded_ticks +
                         (is_nested ? pl_since(thread->own_ticks, span->own_ticks) : span->paused_ticks);
    record.call = span->call;
    record.call.arc = arc - thread->slab->arcs;
    record.call.ticks = pl_since(now - span->call.start, own_ticks);
    record.call.nested = is_nested ? pl_since(thread->measured++, span->call.nested) : 0;
    record.call.words += span->attached_count * PL_WORDS(PlAttached);
    for (unsigned i = 0; i < pl_settings.meter_count; i++)
        record.words[i] = PL_MISSING;
    pl_copy(record.words + pl_settings.meter_count, span->attached,
            span->attached_count * sizeof(PlAttached));
    pl_measure_publish(thread, &record.call);
    thread->own_ticks += pl_since(pl_cpu_ticks(), now);
    if (!pl_settings.every)
        pl_rate_charge(thread, arc, now, span->entry_ticks + span->paused_ticks + record.call.words, 0);
}

void pl_span_end(PlThread *thread, uint64_t id, uint64_t now)
{
    PlSpan *span = pl_span_find(id);
    uint64_t expected = id;
    if (!span || !pl_claim(&span->id, &expected, CLAIMED))
        return;
    PlFrame *frame = span->thread == thread && span->has_frame ? frame_of(thread, id) : NULL;
    if (frame && now)
        end_with_frame(thread, span, frame, now);
    else if (frame)
        drop_frame(thread, frame);
    else if (now)
        end_with_time_alone(thread, span, now);
    likely_free = span - pool;
    pl_store(&span->id, 0);
}

void pl_span_detach(PlThread *thread, uint64_t id)
{
    PlSpan *span = pl_span_find(id);
    if (!span || span->thread != thread)
        return;
    PlFrame *frame = span->has_frame ? frame_of(thread, id) : NULL;
    if (frame)
        drop_frame(thread, frame);
    span->paused_ticks = pl_since(thread->own_ticks, span->own_ticks);
    span->thread = NULL;
}

void pl_span_suspend(PlThread *thread, uint64_t id, uint64_t now)
{
    PlSpan *span = pl_span_find(id);
    PlFrame *frame = span && span->thread == thread && span->has_frame ? frame_of(thread, id) : NULL;
    /* One that is timed only for its caller's totals adds its first stretch to them. */
    if (!frame || !span->call.weight) {
        pl_span_end(thread, id, frame ? now : 0);
        return;
    }
    uint64_t totals[PL_METRIC_COUNT];
    PlWork work = { now, totals };
    unsigned meter_count = pl_settings.meter_count;
    if (pl_unlikely(meter_count))
        pl_meters_read(thread, totals);
    span->so_far.ticks = pl_since(now - frame->call.start, thread->own_ticks - frame->own_ticks);
    span->so_far.nested = pl_since(thread->measured++, frame->call.nested);
    for (unsigned i = 0; i < meter_count; i++) {
        uint64_t total = pl_work_programs_total(thread, &work, i);
        span->so_far.meters[i] =
            total == PL_MISSING || frame->words[i] == PL_MISSING ? PL_MISSING : total - frame->words[i];
    }
    span->paused_ticks += span->entry_ticks;
    span->thread = NULL;
    drop_frame(thread, frame);
    pl_work_end(thread, &work);
}

/* It goes on as a call that began that long ago. */
void pl_span_take_up(PlThread *thread, uint64_t id, const uint64_t *stack)
{
    PlSpan *span = pl_span_find(id);
    PlCounter *counter = span ? counter_of(thread, span->site, span->caller) : NULL;
    uint64_t totals[PL_METRIC_COUNT];
    PlWork work = { 0, totals };
    PlFrame *frame = NULL;
    if (counter) {
        pl_work_begin(thread, &work);
        span->thread = thread;
        span->call.arc = pl_arcs_of(thread->slab, counter) - thread->slab->arcs;
        span->call.nested = thread->measured - span->so_far.nested;
        frame = open_span(thread, span, false, stack, &work);
    }
    if (!frame) {
        pl_span_end(thread, id, 0);
        return;
    }
    if (frame->is_direct_callee) { /* Its earlier stretches are no part of this caller. */
        frame->is_direct_callee = false;
        frame->below->call.has_callees = false;
    }
    frame->call.start -= span->so_far.ticks;
    for (unsigned i = 0; i < pl_settings.meter_count; i++)
        frame->words[i] = frame->words[i] == PL_MISSING || span->so_far.meters[i] == PL_MISSING
                              ? PL_MISSING
                              : frame->words[i] - span->so_far.meters[i];
}

void pl_span_exclude(PlThread *thread, uint64_t id, uint64_t ticks)
{
    PlSpan *span = pl_span_find(id);
    PlFrame *frame = span && span->thread == thread && span->has_frame ? frame_of(thread, id) : NULL;
    if (frame)
        frame->own_ticks -= ticks;
    else if (span)
        span->excluded_ticks += ticks;
}
