#include "capture/record/feature_budget.h"

#include "capture/record/call_budget.h"
#include "capture/record/decode_call.h"
#include "capture/record/hot_spots.h"
#include "capture/record/retire.h"
#include "capture/record/sites.h"

enum {
    LEAST_CALLS = 2,
    /* The features that may be handed out, by their reads. Compiling and storing them costs in proportion. */
    FIRST_READS = 300,
    READS_PER_SECOND = 1000,
    TOP_LEADERS_MARGIN = 4, /* Those may go on to this many times as much. */
    LEADERS = 48,
    TOP_LEADERS = 12,
    MOST_LATE_PLANS = 256,
    MOST_PLANS_FOR_LEADERS = 160, /* The rest are kept for a phase that starts late. */
    LEAST_UNEVEN_CALLS = 12,
    MOST_PLANS_FOR_UNEVEN = 96, /* The rest are kept for leaders. */
    LEAST_PLANNING_US = 10000,
    MOST_PLANNING_US = 100000,
};

/* Calls that differ by a factor of two depend on something, so the function may grow though it is cheap. */
static gboolean is_uneven(const PlProbeSite *site)
{
    double mean = site->octaves / site->timed;
    return site->timed >= LEAST_UNEVEN_CALLS && site->squared_octaves / site->timed - mean * mean > 1;
}

static int costliest_first(gconstpointer left, gconstpointer right, gpointer recording)
{
    const PlProbeSite *a = *(PlProbeSite *const *)left, *b = *(PlProbeSite *const *)right;
    int order = pl_hot_spot(recording, b) - pl_hot_spot(recording, a);
    return order ? order : (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static GPtrArray *rank_candidates(const PlRecording *recording)
{
    GPtrArray *candidates = g_ptr_array_new();
    for (guint i = 0; i < recording->called_sites->len; i++) {
        PlProbeSite *site = recording->called_sites->pdata[i];
        if (site->measured >= LEAST_CALLS && !pl_site_is_tiny(site))
            g_ptr_array_add(candidates, site);
    }
    g_ptr_array_sort_with_data(candidates, costliest_first, (gpointer)recording);
    return candidates;
}

gboolean pl_feature_budget_share(PlRecording *recording)
{
    gint64 now = g_get_monotonic_time(), elapsed_us = now - recording->started;
    /* A busy recorder plans for as long as its other work took, or the features would come too late. */
    gint64 deadline = now + CLAMP(now - recording->planned_at, LEAST_PLANNING_US, MOST_PLANNING_US);
    for (guint i = 0; i < recording->called_sites->len; i++) {
        PlProbeSite *site = recording->called_sites->pdata[i];
        site->recent_calls = site->calls - MIN(site->earlier_calls, site->calls);
        site->earlier_calls = site->calls;
    }
    gint64 interval_us = now - MAX(recording->budgeted_at, recording->started);
    recording->budgeted_at = now;
    if (!recording->options->patterns && !recording->options->exact_counts)
        pl_retire(recording, elapsed_us, interval_us);
    if (recording->is_broad && !recording->options->every)
        pl_call_budget_share(recording, interval_us);
    g_autoptr(GPtrArray) candidates = rank_candidates(recording);
    gint64 most_reads = FIRST_READS + elapsed_us * READS_PER_SECOND / G_USEC_PER_SEC;
    for (guint i = 0; i < candidates->len && recording->late_plans < MOST_LATE_PLANS; i++) {
        PlProbeSite *site = candidates->pdata[i];
        const PlSite *shared = &recording->shared.session->sites[site->index];
        if (site->plan || shared->retire || shared->retired == PL_RETIRED_UNSEEN)
            continue;
        if (recording->late_reads > (i < TOP_LEADERS ? TOP_LEADERS_MARGIN : 1) * most_reads)
            break;
        if (i >= TOP_LEADERS && (!site->recent_calls || recording->late_plans >= MOST_PLANS_FOR_LEADERS))
            continue;
        if (i >= LEADERS && (recording->late_plans >= MOST_PLANS_FOR_UNEVEN || !is_uneven(site)))
            continue;
        pl_sites_give_features(recording, site);
        recording->late_plans++;
        recording->late_reads += site->binary ? site->plan->reads->len : PL_MAX_ATTACHED;
        if ((recording->planned_at = g_get_monotonic_time()) > deadline)
            return TRUE;
    }
    return FALSE;
}

void pl_feature_budget_finish(PlRecording *recording)
{
    g_autoptr(GPtrArray) candidates = rank_candidates(recording);
    for (guint i = 0; i < MIN(candidates->len, TOP_LEADERS); i++) {
        PlProbeSite *site = candidates->pdata[i];
        PlRecordedFunction *recorded = site->recorded;
        if (!site->binary || !recorded->early_calls || recorded->early_calls->len != site->measured ||
            recorded->stored->measured != site->measured)
            continue;
        if (!site->plan)
            pl_sites_give_features(recording, site);
        pl_decode_early_calls(recording, recorded, TRUE);
    }
}
