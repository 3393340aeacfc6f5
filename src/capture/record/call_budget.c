#include "capture/record/call_budget.h"

#include <math.h>

enum {
    BUDGET = 100, /* Measuring and storing calls may take one part in this many of the time. */
    CALL_NS = 1500,
    READ_NS = 40,
    NAMED_FEATURE_NS = 200, /* Its name is spelt and looked up at each call. */
    FEATURES_PRIORITY = 8,
    MOST_USUAL_WEIGHT = 64,
    SCRIPT_DEPTH = 8,
    SLOW_MARGIN = 400, /* A call that is this many times as long as measuring it is always worth it. */
};
static const double LEAST_QUOTA = 0.25, QUOTA_STEP = 1.5;

static double cost_ns(const PlProbeSite *site)
{
    if (!site->binary && site->recorded)
        return CALL_NS + MIN(site->recorded->row->len, PL_MAX_ATTACHED) * NAMED_FEATURE_NS;
    return CALL_NS + (site->plan ? site->plan->reads->len * READ_NS : 0);
}

static double at_most_for_length(const PlProbeSite *site, double weight)
{
    /* A script's stacks are deep, and each function on them counts the same time as its own. */
    double margin = site->binary ? SLOW_MARGIN : SLOW_MARGIN * SCRIPT_DEPTH;
    double by_length = cost_ns(site) * margin * (double)site->calls / fmax(site->total_ns, 1);
    return CLAMP(floor(fmin(weight, by_length)), 1, G_MAXUINT16);
}

/* The weight that gives @site its share if a function without features gets @quota calls. */
static double weight_for(const PlProbeSite *site, double quota)
{
    return at_most_for_length(site,
                              (double)site->recent_calls / (quota * (site->plan ? FEATURES_PRIORITY : 1)));
}

static double spending_ns(const GPtrArray *sites, double quota)
{
    double ns = 0;
    for (guint i = 0; i < sites->len; i++) {
        const PlProbeSite *site = sites->pdata[i];
        ns += (double)site->recent_calls / weight_for(site, quota) * cost_ns(site);
    }
    return ns;
}

/* Water-filling: all functions get the same quota, the largest that fits, and those with fewer calls keep
 * them all. */
void pl_call_budget_share(PlRecording *recording, gint64 interval_us)
{
    PlSite *shared = recording->shared.session->sites;
    double calls = 0;
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    for (guint i = 0; i < recording->called_sites->len; i++) {
        PlProbeSite *site = recording->called_sites->pdata[i];
        if (site->recent_calls && site->recorded && !shared[site->index].retire) {
            g_ptr_array_add(busy, site);
            calls += (double)site->recent_calls;
        }
    }
    double budget_ns = (double)interval_us * 1e3 / BUDGET, quota = LEAST_QUOTA;
    while (quota < budget_ns / CALL_NS && spending_ns(busy, quota * QUOTA_STEP) <= budget_ns)
        quota *= QUOTA_STEP;
    /* A function that is idle now may be at work in the next phase, or the next process, before we look
     * again. */
    double usual = CLAMP(calls * CALL_NS / budget_ns, 1, MOST_USUAL_WEIGHT);
    recording->shared.session->least_weight = (guint16)usual;
    for (guint i = 0; i < recording->called_sites->len; i++) {
        const PlProbeSite *site = recording->called_sites->pdata[i];
        shared[site->index].least_weight = (guint16)(site->recent_calls ? weight_for(site, quota)
                                                     : site->plan       ? 1
                                                                        : at_most_for_length(site, usual));
    }
}
