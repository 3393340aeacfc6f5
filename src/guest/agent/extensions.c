/* SPDX-License-Identifier: MIT */
#include "guest/agent/extensions.h"

#include "guest/agent/busy.h"
#include "guest/agent/meters.h"
#include "guest/agent/region_api.h"
#include "guest/agent/script_samples.h"
#include "guest/agent/spans.h"
#include "guest/agent/texts.h"

#include <dlfcn.h>

#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlerror

static void mention(const char *text)
{
    enum { MOST_MENTIONED = PL_MAX_TEXTS / 4 };
    uint32_t name = pl_load(&pl_session->texts.count) < MOST_MENTIONED ? pl_text_id(text, false) : 0,
             unasked = 0;
    if (name)
        pl_claim(&pl_text_at(&pl_session->texts, name)->site, &unasked, PL_NO_SITE);
}

static uint64_t begin_function(uint32_t site, uint32_t caller)
{
    return pl_region_api_begin(site % PL_MAX_SITES, caller, PL_OWN_SLOT);
}

static void miss_calls(uint32_t site, bool hides_time)
{
    pl_store(&pl_session->sites[site % PL_MAX_SITES].retired, hides_time ? PL_RETIRED_UNSEEN : true);
}

static bool is_retired(uint32_t site)
{
    PlSite *shared = &pl_session->sites[site % PL_MAX_SITES];
    uint8_t not_yet = 0;
    if (!pl_load(&shared->retire))
        return !pl_session_is_live();
    pl_claim(&shared->retired, &not_yet, true);
    return true;
}

static uint64_t ticks(void)
{
    return pl_sandbox == PL_NO_CLOCK ? 0 : pl_cpu_ticks();
}

static uint64_t sample(const uint32_t *sites, uint32_t depth)
{
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return ticks() + pl_session->contexts.period_ticks;
    uint64_t due = pl_script_samples_take(thread, sites, depth);
    pl_busy_end();
    return due;
}

static void suspend(uint64_t id)
{
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return;
    pl_span_suspend(thread, id, ticks());
    pl_busy_end();
}

static void take_up(uint64_t id)
{
    PlThread *thread = pl_sandbox == PL_NO_CLOCK ? NULL : pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return;
    pl_span_take_up(thread, id, PL_OWN_SLOT);
    pl_busy_end();
}

static void exclude(uint64_t id, uint64_t excluded_ticks)
{
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return;
    pl_span_exclude(thread, id, excluded_ticks);
    pl_busy_end();
}

static void allocated(uint64_t bytes)
{
    pl_totals.alloc += bytes;
}

static const void *counters(void)
{
    PlThread *thread = pl_region_api_enter(PL_OWN_SLOT);
    if (!thread)
        return NULL;
    pl_busy_end();
    return &thread->counters;
}

void pl_extensions_load(PlExtensionId id)
{
    static PlAgent agents[PL_EXTENSION_COUNT];
    if (!dlopen || pl_sandbox || !pl_session_is_live())
        return;
    PlExtension *shared = &pl_session->extensions[id];
    agents[id] = (PlAgent){ .version = PL_EXTENSION_VERSION,
                            .api = pl_region_api_lend(),
                            .site = pl_region_api_site,
                            .mention = mention,
                            .begin = begin_function,
                            .suspend = suspend,
                            .take_up = take_up,
                            .is_retired = is_retired,
                            .miss_calls = miss_calls,
                            .sample = pl_session->contexts.period_ns ? sample : NULL,
                            .ticks = ticks,
                            .exclude = exclude,
                            .allocated = allocated,
                            .counters = counters,
                            .endings = shared->endings,
                            .has_patterns = shared->has_patterns,
                            .keeps_probes = shared->keeps_probes,
                            .metrics = pl_session->metrics };
    void *extension = dlopen(shared->path, RTLD_NOW | RTLD_LOCAL);
    __typeof__(perflaw_extension_start) *start = extension ? dlsym(extension, PL_EXTENSION_ENTRY) : NULL;
    const char *refusal = start ? start(&agents[id]) : NULL;
    if (refusal)
        shared->refusal = pl_text_id(refusal, true);
    if (refusal || !start)
        shared->has_failed = true;
    dlerror(); /* The program must not find an error of ours. */
}
