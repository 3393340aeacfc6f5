/* SPDX-License-Identifier: MIT */
#include "guest/agent/rate_control.h"

enum {
    BUDGET = 100,       /* Measuring may take one part in this many of a thread's time. */
    UNSEEN_TICKS = 150, /* about what a measurement costs outside the agent's own clock readings */
    WINDOW_TICKS = 1 << 23,
    MOST_SPACING_FACTOR = 1 << 16, /* With sparser measurements, cold caches would be all that they show. */
    MOST_EXTRA_THRIFT = 1 << 20,
    MOST_THREADS_PER_CPU = MOST_SPACING_FACTOR / BUDGET,
    LONG_BACKLOG = PL_RING_WORDS / 16,
    MOST_DOUBLINGS = 20,
    SLOW_MARGIN = 4,
    SCAN_TICKS_PER_CALL = 1 << 14, /* what a call that is measured whatever it costs may spend on scans */
    REVIEW_AFTER = 8,              /* measured calls between choices of an arc's weight */
};

/* A divisor that comes from shared memory may be anything. */
static uint64_t quotient(uint64_t dividend, uint64_t divisor)
{
    return dividend / (divisor ? divisor : 1);
}

/* -log2(x / 2^32) in units of 2^-16, to within 0.002. */
static uint64_t surprise(uint32_t x)
{
    unsigned zeros = __builtin_clz(x | 1);
    uint64_t fraction = (uint32_t)((uint64_t)x << (zeros + 1)) >> 16;
    uint64_t bow = (fraction * (65536 - fraction) >> 16) * (27720 - (10440 * fraction >> 16)) >> 16;
    return ((uint64_t)(zeros + 1) << 16) - fraction - bow;
}

/* How many calls pass before the next success, when each has a chance of 1/weight. */
static uint64_t geometric_gap(PlThread *thread, uint64_t weight)
{
    if (weight <= 1)
        return 0;
    /* -1 / ln(1 - 1/w) is close to w - 1/2 - 1/(12w); 45426 is ln 2 in units of 2^-16. */
    uint64_t scale = (weight << 8) - 128 - 256 / (12 * weight - 6);
    return (surprise(pl_thread_random(thread)) * 45426 >> 16) * scale >> 24;
}

static void arm(PlCounter *counter, PlArc *arc, uint64_t gap)
{
    uint64_t countdown = gap < INT16_MAX ? gap : INT16_MAX;
    arc->skip = gap - countdown;
    pl_rate_pass(counter, countdown);
}

void pl_rate_pass(PlCounter *counter, unsigned further_calls)
{
    pl_cpu_add(&counter->tally, (int64_t)further_calls - PL_TALLY_COUNTDOWN(counter->tally));
}

/* Threads that share a processor share its budget, as each one's clock runs on while the others have their
 * turn. */
static uint64_t budget_now(void)
{
    uint64_t threads_per_cpu = pl_session->threads_per_cpu;
    return BUDGET * (threads_per_cpu < 1                      ? 1
                     : threads_per_cpu < MOST_THREADS_PER_CPU ? threads_per_cpu
                                                              : MOST_THREADS_PER_CPU);
}

/* A server that passes through ten thousand arcs for each request can outrun the recorder even at the most
 * spacing. The recorder would then lose calls, and have no time left to find features. */
static void restrain(PlThread *thread)
{
    uint64_t extra = thread->extra_spacing_factor;
    if (thread->slab->head - pl_load(&thread->slab->tail) > LONG_BACKLOG)
        extra += (thread->spacing_factor + extra) / 16;
    else
        extra = extra * 255 / 256;
    thread->extra_spacing_factor = extra < MOST_EXTRA_THRIFT ? extra : MOST_EXTRA_THRIFT;
}

/* Many busy arcs share the one budget, so each gets less. */
static void review_thread(PlThread *thread, uint64_t now)
{
    uint64_t elapsed = pl_since(now, thread->window_start);
    if (elapsed < WINDOW_TICKS)
        return;
    uint64_t total = thread->own_ticks + thread->measured * UNSEEN_TICKS;
    uint64_t budget = budget_now();
    bool overspent = pl_since(total, thread->window_spent) * budget > elapsed;
    uint64_t spacing_factor = overspent ? thread->spacing_factor + thread->spacing_factor / 2
                                        : thread->spacing_factor - thread->spacing_factor / 4;
    thread->spacing_factor = spacing_factor < budget                ? budget
                             : spacing_factor > MOST_SPACING_FACTOR ? MOST_SPACING_FACTOR
                                                                    : spacing_factor;
    restrain(thread);
    thread->window_start = now;
    thread->window_spent = total;
}

/* Weights rise slowly, or a few calls would stand for nearly all, and a law would rest on those few. */
static uint32_t doublings_earned(const PlSite *site)
{
    int64_t since_first = -(int64_t)site->first_calls,
            doublings = since_first / (site->calls_per_doubling + 1);
    return doublings < 0 ? 0 : doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS;
}

static void review_arc(PlThread *thread, const PlCounter *counter, PlArc *arc, uint64_t now)
{
    review_thread(thread, now);
    uint64_t total = PL_TALLY_CALLS(counter->tally), calls = pl_since(total, arc->rate_set_calls);
    uint64_t elapsed = pl_since(now, arc->rate_set_at), interval = quotient(elapsed, calls);
    /* The calls of a recursion overlap, so each adds far less time than it lasts. */
    uint64_t length = arc->mean_ticks < interval ? arc->mean_ticks : interval;
    /* Slow calls are measured in full, however much the thread's other arcs have spent. */
    bool is_slow = length > (uint64_t)arc->cost * BUDGET * SLOW_MARGIN;
    uint64_t spacing = arc->cost * (is_slow ? BUDGET : thread->spacing_factor + thread->extra_spacing_factor);
    const PlSite *site = &pl_session->sites[arc->site % PL_MAX_SITES];
    /* A function with features is worth a share of its own time, whatever the other arcs have spent. Calls
     * that get dearer soon earn more than was set for the first ones. */
    uint64_t earned =
        site->reads ? 1 + quotient((uint64_t)arc->cost * budget_now() * SLOW_MARGIN, length) : UINT32_MAX;
    arc->weight = arc->weight / 2 > earned ? earned : arc->weight;
    if (calls < (uint64_t)REVIEW_AFTER * arc->weight && elapsed < REVIEW_AFTER * spacing)
        return;
    uint64_t weight = 1 + quotient(spacing, interval);
    weight = earned < weight ? earned : weight;
    uint64_t most = 1ULL << doublings_earned(site);
    most = most < (uint64_t)REVIEW_AFTER * arc->weight ? most : (uint64_t)REVIEW_AFTER * arc->weight;
    arc->weight = weight < most ? weight : most;
    arc->rate_set_at = now;
    arc->rate_set_calls = total;
}

static uint32_t least_weight(const PlArc *arc)
{
    const PlSite *site = &pl_session->sites[arc->site % PL_MAX_SITES];
    uint32_t least = site->least_weight ? site->least_weight : pl_session->least_weight;
    return site->first_calls <= 0 && least && arc->site >= PL_FIRST_SITE ? least : 1;
}

static void review(PlThread *thread, const PlCounter *counter, PlArc *arc, uint64_t now)
{
    review_arc(thread, counter, arc, now);
    arc->weight = arc->weight > least_weight(arc) ? arc->weight : least_weight(arc);
}

void pl_rate_begin(PlThread *thread, PlCounter *counter, PlArc *arc)
{
    arc->weight = least_weight(arc);
    arm(counter, arc, geometric_gap(thread, arc->weight));
}

static uint32_t choose_adaptively(PlThread *thread, PlCounter *counter, PlArc *arc, uint64_t now)
{
    uint32_t weight = arc->weight;
    PlSite *site = &pl_session->sites[arc->site % PL_MAX_SITES];
    if (site->first_calls > 0) {
        site->first_calls--;
        arc->weight = 1;
    } else {
        if (doublings_earned(site) < MOST_DOUBLINGS)
            site->first_calls--;
        review(thread, counter, arc, now);
    }
    arm(counter, arc, geometric_gap(thread, arc->weight));
    return weight;
}

__attribute__((noinline)) static uint32_t choose_by_chance(PlThread *thread, PlCounter *counter, PlArc *arc,
                                                           uint64_t now)
{
    uint32_t every = arc->site < PL_FIRST_SITE ? 1 : pl_settings.every;
    if (pl_unlikely(counter->key & PL_KEY_POKED)) {
        /* Calls may have become rare. The gaps have no memory, so drawing this one again biases nothing. */
        pl_store(&counter->key, counter->key & ~PL_KEY_POKED);
        review(thread, counter, arc, now);
        uint64_t gap = geometric_gap(thread, arc->weight);
        if (gap) {
            arm(counter, arc, gap - 1);
            return 0;
        }
    } else if (pl_unlikely(arc->skip)) {
        arm(counter, arc, arc->skip - 1);
        return 0;
    }
    if (!every)
        return choose_adaptively(thread, counter, arc, now);
    uint32_t weight = arc->weight;
    arc->weight = every;
    arm(counter, arc, geometric_gap(thread, every));
    return weight;
}

uint32_t pl_rate_choose(PlThread *thread, PlCounter *counter, PlArc *arc, uint64_t now)
{
    if (pl_settings.every != 1)
        return choose_by_chance(thread, counter, arc, now);
    pl_rate_pass(counter, 0);
    return 1;
}

void pl_rate_charge(const PlThread *thread, PlArc *arc, uint64_t now, uint64_t ticks, uint64_t callee_ticks)
{
    /* A page fault or a pre-emption must not pass for the usual cost, so it rises only slowly. */
    uint64_t cost = ticks + UNSEEN_TICKS, most = arc->cost ? arc->cost + arc->cost / 4 : 1 << 14;
    arc->cost = cost < most ? cost : most;
    if (callee_ticks)
        arc->detail_at = now + callee_ticks * (thread->spacing_factor ? thread->spacing_factor : BUDGET);
}

void pl_rate_charge_scan(PlThread *thread, PlArc *arc, uint64_t scan_ticks, uint64_t call_ticks)
{
    uint32_t cost = scan_ticks < INT32_MAX ? scan_ticks : INT32_MAX;
    arc->cost = arc->cost > cost ? arc->cost : cost;
    /* A function that goes through the string itself is worth as much again. */
    PlSite *site = &pl_session->sites[arc->site % PL_MAX_SITES];
    int32_t calls_spent = (int32_t)(pl_since(cost, 2 * call_ticks) / SCAN_TICKS_PER_CALL);
    if (doublings_earned(site) < MOST_DOUBLINGS)
        site->first_calls -= calls_spent;
    /* The next review would be many such calls away. */
    if (calls_spent && !pl_settings.every && arc->weight <= 1u << doublings_earned(site) >> 1) {
        arc->weight *= 2;
        arm(&thread->slab->counters[arc->counter % PL_COUNTERS], arc, geometric_gap(thread, arc->weight));
    }
}
