/* SPDX-License-Identifier: MIT */
#include "guest/python/retirement.h"

#include "guest/python/agent.h"

enum {
    STRETCH_TICKS = 1000, /* about what following one costs in a large program */
    /* A function stays if that is one part in this many of its self time, or of its total. */
    SELF_PARTS = 8,
    TOTAL_PARTS = 160,
    /* Slow growth takes many calls to show, so one that has a good part of all the time is given more. */
    LEAST_STRETCHES = 1 << 10,
    LEAST_HOT_STRETCHES = 1 << 13,
    HOT_PARTS = 8,
    GROWTH_PERCENT = 125,
    ENTRIES_PER_QUESTION = 64,
};

static uint64_t all_stretches;

static bool is_on_trial(const PlPyPeriod *period, uint64_t stretches, uint64_t now)
{
    bool is_hot = period->self_ticks * HOT_PARTS > now - period->began;
    return stretches < (is_hot ? LEAST_HOT_STRETCHES : LEAST_STRETCHES);
}

static bool is_cheap_to_follow(const PlPyPeriod *period, uint64_t stretches, uint64_t now)
{
    uint64_t cost = stretches / 2 * STRETCH_TICKS,
             all_cost = (all_stretches - period->all_stretches) * STRETCH_TICKS;
    return period->self_ticks > cost * SELF_PARTS || period->total_ticks > cost * TOTAL_PARTS ||
           now - period->began > all_cost * TOTAL_PARTS;
}

/* Such a one may be the quadratic one. A collector's pause must not pass for growth, hence the cap. */
static bool is_getting_dearer(const PlPyPeriod *period)
{
    return period->capped_ticks / 2 > period->earlier_capped_ticks * GROWTH_PERCENT / 100;
}

/* The period that ends here has the later half of all its stretches. */
__attribute__((cold, noinline)) static uint64_t review(PlPyFunction *function, uint64_t now)
{
    PlPyPeriod period = function->period;
    function->period = (PlPyPeriod){ .began = now,
                                     .all_stretches = all_stretches,
                                     .earlier_capped_ticks = period.capped_ticks };
    if (function->is_retired || pl_agent.keeps_probes || is_on_trial(&period, function->stretches, now) ||
        is_cheap_to_follow(&period, function->stretches, now) || is_getting_dearer(&period))
        return 0;
    function->is_retired = true;
    pl_agent.miss_calls(function->site, pl_py_retirement_hides());
    return period.self_ticks;
}

uint64_t pl_py_retirement_weigh(PlPyFunction *function, uint64_t began, uint64_t now, uint64_t self_ticks)
{
    all_stretches++;
    function->period.total_ticks += now > began ? now - began : 0;
    function->period.self_ticks += self_ticks;
    function->period.capped_ticks += Py_MIN(self_ticks, (uint64_t)SELF_PARTS * STRETCH_TICKS);
    uint64_t before = function->stretches++;
    return function->stretches & before ? 0 : review(function, now);
}

bool pl_py_is_retired(PlPyFunction *function)
{
    if (!function->is_retired && ++function->entries % ENTRIES_PER_QUESTION == 0)
        function->is_retired = pl_agent.is_retired(function->site);
    return function->is_retired;
}
