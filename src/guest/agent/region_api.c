/* SPDX-License-Identifier: MIT */
#include "guest/agent/region_api.h"

#include "guest/agent/announcements.h"
#include "guest/agent/attached.h"
#include "guest/agent/busy.h"
#include "guest/agent/measure.h"
#include "guest/agent/memory.h"
#include "guest/agent/meters.h"
#include "guest/agent/requests.h"
#include "guest/agent/spans.h"
#include "guest/agent/texts.h"

/* The id of a patched function's call is the address of its return address, plus this. */
enum { PROBED = 1 };

static bool is_open;
static __thread uint64_t innermost_scope;

PlThread *pl_region_api_enter(const void *stack)
{
    if (!pl_busy_begin(stack))
        return NULL;
    PlThread *thread = pl_thread->slab ? pl_thread : pl_thread_adopt();
    if (!thread)
        pl_busy_end();
    return thread;
}

PL_RARE static uint32_t ask_for_site(uint32_t name, PlNamedKind kind, const char *location)
{
    if (pl_sandbox) {
        pl_session_lose(PL_LOSS_NO_TEXT);
        return 0;
    }
    uint64_t totals[PL_METRIC_COUNT];
    PlWork work = { 0, totals };
    PlThread *thread = pl_region_api_enter(totals);
    if (thread)
        pl_work_begin(thread, &work);
    uint32_t site = kind == PL_NAMED_BACKGROUND ? pl_announce_site(name, location) : 0;
    site = site ? site : pl_request_site(name, kind, location);
    pl_store(&pl_text_at(&pl_session->texts, name)->site, site ? site : PL_NO_SITE);
    if (thread) {
        pl_work_end(thread, &work);
        pl_busy_end();
    }
    return site;
}

uint32_t pl_region_api_site(const char *text, PlNamedKind kind, const char *location)
{
    uint32_t name = pl_text_id(text, false);
    uint32_t site = name ? pl_load(&pl_text_at(&pl_session->texts, name)->site) : PL_NO_SITE;
    if (pl_unlikely(!site))
        site = ask_for_site(name, kind, location);
    return site < PL_MAX_SITES ? site : 0;
}

uint64_t pl_region_api_begin(uint32_t site, uint32_t caller, const uint64_t *stack)
{
    PlThread *thread = pl_region_api_enter(stack);
    if (pl_unlikely(!thread)) {
        pl_session_count_without_arc(site, pl_thread->slab ? PL_LOSS_INTERRUPTED : PL_LOSS_NO_SLAB);
        return 0;
    }
    uint64_t id = pl_span_begin(thread, site, caller, stack);
    pl_busy_end();
    return id;
}

static uint64_t begin_region(const char *name)
{
    uint32_t site = pl_region_api_site(name, PL_NAMED_REGION, "");
    /* The calls inside a region are counted as its function's, so as a callee it would count them twice. */
    return site ? pl_region_api_begin(site, 0, PL_OWN_SLOT) : 0;
}

static void finish(uint64_t id, bool is_kept)
{
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return;
    pl_span_end(thread, id, is_kept && pl_sandbox != PL_NO_CLOCK ? pl_cpu_ticks() : 0);
    pl_busy_end();
}

static void end(uint64_t id)
{
    finish(id, true);
}

static void cancel(uint64_t id)
{
    finish(id, false);
}

static void detach(uint64_t id)
{
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return;
    pl_span_detach(thread, id);
    pl_busy_end();
}

/* Only the very frame will do: if this call is not measured, the nearest one that is has other features. */
static PlFrame *probed_frame(uint64_t id)
{
    PlFrame *frame = id % 2 == PROBED ? pl_frames_find(pl_thread, (const uint64_t *)(id - PROBED)) : NULL;
    return frame && frame->call.weight ? frame : NULL;
}

static uint64_t call_at(const void *frame)
{
    uint64_t id = (uint64_t)((const uint64_t *)frame - 1) + PROBED;
    return probed_frame(id) ? id : 0;
}

static bool takes_features(const PlSpan *span, uint64_t id)
{
    return span ? span->call.weight && span->call.reads : probed_frame(id) != NULL;
}

static void attach_to_span(PlSpan *span, PlAttached feature)
{
    uint32_t count = pl_load(&span->attached_count);
    PlAttached *place = pl_attached_find(span->attached, count, feature.name);
    while (!place && count < PL_MAX_ATTACHED)
        if (pl_claim(&span->attached_count, &count, count + 1))
            place = &span->attached[count];
    if (place)
        *place = feature;
    else
        pl_session_lose(PL_LOSS_ATTACHED);
}

static void attach(uint64_t id, const char *name, const char *label, bool is_label, uint64_t bits)
{
    PlSpan *span = pl_span_find(id);
    if (!takes_features(span, id))
        return;
    uint32_t count = span ? pl_load(&span->attached_count) : 0,
             previous = count ? span->attached[count - 1].name : 0;
    PlAttached feature = { previous ? pl_text_id_after(previous, name) : pl_text_id(name, false), is_label,
                           is_label ? pl_text_id(label, true) : bits };
    if (span) {
        attach_to_span(span, feature);
    } else if (pl_busy_begin(&feature)) {
        PlFrame *frame = probed_frame(id);
        if (frame)
            pl_attached_give(pl_thread, frame, feature);
        pl_busy_end();
    }
}

static void attach_number(uint64_t id, const char *name, uint64_t bits)
{
    attach(id, name, NULL, false, bits);
}

static void attach_label(uint64_t id, const char *name, const char *text)
{
    attach(id, name, text, true, 0);
}

static int pause_clocks(uint64_t id)
{
    const PlSpan *span = pl_span_find(id);
    if (!takes_features(span, id) || pl_sandbox == PL_NO_CLOCK)
        return false;
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return false;
    uint64_t start = pl_cpu_ticks();
    PlPause *paused = &thread->pauses[thread->pause_count++ % PL_PAUSES];
    paused->start = start;
    paused->id = id;
    paused->own_ticks = thread->own_ticks;
    paused->measured = thread->measured;
    if (pl_unlikely(pl_settings.meters))
        pl_meters_read(thread, paused->totals);
    for (unsigned i = 0; i < pl_settings.meter_count; i++)
        paused->totals[i] -= paused->totals[i] == PL_MISSING ? 0 : thread->own[i];
    pl_busy_end();
    return true;
}

/* Forgets the pauses that began inside it. */
static PlPause *take_pause(uint64_t id)
{
    PlThread *thread = pl_thread;
    for (unsigned back = 1; back <= PL_PAUSES; back++)
        if (thread->pauses[(thread->pause_count - back) % PL_PAUSES].id == id)
            return &thread->pauses[(thread->pause_count -= back) % PL_PAUSES];
    return NULL;
}

/* All that happened in the pause, probed calls included, becomes the agent's own work. */
static void resume_clocks(uint64_t id)
{
    PlPause *paused = take_pause(id);
    PlThread *thread = paused && pl_sandbox != PL_NO_CLOCK ? pl_region_api_enter(PL_OWN_SLOT) : NULL;
    if (!thread)
        return;
    PlSpan *span = pl_span_find(id);
    PlFrame *frame = probed_frame(id);
    if (thread->top && thread->measured != paused->measured) {
        thread->top->call.has_callees = false;
        pl_frames_set_top(thread, thread->top);
    }
    uint64_t totals[PL_METRIC_COUNT];
    if (pl_unlikely(pl_settings.meters)) {
        pl_meters_read(thread, totals);
        for (unsigned i = 0; i < pl_settings.meter_count; i++)
            if (totals[i] != PL_MISSING && paused->totals[i] != PL_MISSING)
                thread->own[i] = totals[i] - paused->totals[i];
    }
    paused->id = 0;
    thread->measured = paused->measured;
    uint64_t ticks = pl_since(pl_cpu_ticks(), paused->start);
    thread->own_ticks = paused->own_ticks + ticks;
    if (span)
        span->paused_ticks += ticks;
    else if (frame)
        frame->entry_ticks += ticks;
    pl_busy_end();
}

static int read_safely(void *to, const void *from, uint64_t size)
{
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return false;
    pl_memory_begin(thread);
    uint64_t done = 0;
    for (uint64_t word, part; done < size; done += part) {
        part = size - done < sizeof word ? size - done : sizeof word;
        if ((word = pl_memory_load(thread, (uint64_t)from + done, part)) == PL_MISSING)
            break;
        pl_copy((char *)to + done, &word, part);
    }
    pl_busy_end();
    return done == size;
}

static void leave_innermost_scope(const PlSpan *span, bool is_kept)
{
    uint64_t id = innermost_scope;
    innermost_scope = span->scope.outer;
    finish(id, is_kept);
}

/* A longjmp leaves scopes without ending them, and they would use up the pool. Those of deeper frames are
 * over. Inlining puts several in one frame, but not very many. */
static uint64_t enter_scope(const char *name, const void *frame)
{
    enum { MOST_IN_FRAME = 64, MOST_DEPTH = 1024 };
    const PlSpan *outer = pl_span_find(innermost_scope);
    uint64_t least = (uint64_t)frame + (outer && outer->scope.in_frame >= MOST_IN_FRAME);
    for (; outer && outer->scope.frame < least; outer = pl_span_find(innermost_scope))
        leave_innermost_scope(outer, false);
    uint32_t depth = outer ? outer->scope.depth + 1 : 0,
             in_frame = outer && outer->scope.frame == (uint64_t)frame ? outer->scope.in_frame + 1 : 0;
    uint32_t site = pl_region_api_site(name, PL_NAMED_REGION, "");
    if (site && depth == MOST_DEPTH)
        pl_session_count_without_arc(site, PL_LOSS_TOO_DEEP);
    uint64_t id = site && depth < MOST_DEPTH ? pl_region_api_begin(site, 0, PL_OWN_SLOT) : 0;
    PlSpan *span = pl_span_find(id);
    if (span) {
        span->scope = (__typeof__(span->scope)){ (uint64_t)frame, innermost_scope, depth, in_frame };
        innermost_scope = id;
    }
    return id;
}

/* Ids rise, so the scopes that began inside this one have greater ones. */
static void leave_scope(uint64_t id)
{
    for (const PlSpan *span; innermost_scope >= id && (span = pl_span_find(innermost_scope));)
        leave_innermost_scope(span, innermost_scope == id);
    if (pl_span_find(id)) /* It began in another thread. */
        end(id);
}

static const PlRegionApi api = {
    .version = PERFLAW_API_VERSION,
    .begin = begin_region,
    .end = end,
    .cancel = cancel,
    .detach = detach,
    .call_at = call_at,
    .number = attach_number,
    .label = attach_label,
    .pause = pause_clocks,
    .resume = resume_clocks,
    .read = read_safely,
    .enter = enter_scope,
    .leave = leave_scope,
};

void pl_region_api_open(uint64_t address, uint64_t size)
{
    /* Each source file adds a pointer to the section, and we cannot tell which one the linker chose. */
    for (size_t i = 0; i < size / sizeof(void *); i++)
        ((const PlRegionApi **)address)[i] = &api;
    is_open |= size != 0;
}

const PlRegionApi *pl_region_api_lend(void)
{
    is_open = true;
    return &api;
}

bool pl_region_api_is_open(void)
{
    return is_open;
}
