#include "record/steer.h"

#include "record/sites.h"

enum {
    /* A probe costs about 3 ns a call, so these bound its share of a function's time at 1%. */
    TINY_NS = 300,
    HOT_CALLS = 20000,
    HOT_CALLS_PER_SECOND = 20000,
    LEAST_CALLS = 2,
    LEADERS = 48,
    TOP_LEADERS = 12,
    MOST_LATE_PLANS = 256,
    MOST_PLANS_FOR_LEADERS = 160, /* The rest are kept for a phase that starts late. */
    LEAST_UNEVEN_CALLS = 12,
    MOST_PLANS_FOR_UNEVEN = 96, /* The rest are kept for leaders. */
    LEAST_PLANNING_US = 10000,
    MOST_PLANNING_US = 100000,
};

static gboolean is_tiny(const PlProbeSite *site)
{
    return site->total_ns < (double)TINY_NS * site->calls;
}

/* Calls that differ by a factor of two depend on something, so the function may grow though it is cheap. */
static gboolean is_uneven(const PlProbeSite *site)
{
    double mean = site->octaves / site->timed;
    return site->timed >= LEAST_UNEVEN_CALLS && site->squared_octaves / site->timed - mean * mean > 1;
}

static int costliest_first(gconstpointer left, gconstpointer right)
{
    const PlProbeSite *a = *(PlProbeSite *const *)left, *b = *(PlProbeSite *const *)right;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

gboolean pl_steer(PlRecording *recording)
{
    gboolean may_retire = !recording->options->patterns && !recording->options->exact_counts;
    gint64 now = g_get_monotonic_time();
    /* A busy recorder plans for as long as its other work took, or the features would come too late. */
    gint64 deadline = now + CLAMP(now - recording->planned_at, LEAST_PLANNING_US, MOST_PLANNING_US);
    double seconds = (now - recording->scale.start_ns / 1e3) / G_USEC_PER_SEC;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = PL_FIRST_SITE; i < recording->sites->len; i++) {
        PlProbeSite *site = recording->sites->pdata[i];
        if (may_retire && is_tiny(site) && site->calls > MAX(HOT_CALLS, seconds * HOT_CALLS_PER_SECOND))
            recording->shared.session->sites[i].retire = TRUE;
        if (site->measured >= LEAST_CALLS && !is_tiny(site))
            g_ptr_array_add(candidates, site);
    }
    g_ptr_array_sort(candidates, costliest_first);
    for (guint i = 0; i < candidates->len && recording->late_plans < MOST_LATE_PLANS; i++) {
        PlProbeSite *site = candidates->pdata[i];
        if (site->plan)
            continue;
        if (i >= TOP_LEADERS && recording->late_plans >= MOST_PLANS_FOR_LEADERS)
            break;
        if (i >= LEADERS && (recording->late_plans >= MOST_PLANS_FOR_UNEVEN || !is_uneven(site)))
            continue;
        pl_sites_give_features(recording, site);
        recording->late_plans++;
        if ((recording->planned_at = g_get_monotonic_time()) > deadline)
            return TRUE;
    }
    return FALSE;
}
