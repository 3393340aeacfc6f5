#include "record/ration.h"

#include <math.h>

enum {
    BUDGET = 100, /* Measuring and storing calls may take one part in this many of the time. */
    CALL_NS = 1500,
    READ_NS = 40,
    FEATURES_PRIORITY = 8,
    SLOW_MARGIN = 400, /* A call that is this many times as long as measuring it is always worth it. */
};
static const double LEAST_QUOTA = 0.25, QUOTA_STEP = 1.5;

static double cost_ns(const PlProbeSite *site)
{
    return CALL_NS + (site->plan ? site->plan->reads->len * READ_NS : 0);
}

/* The weight that gives @site its share if a function without features gets @quota calls. */
static double weight_for(const PlProbeSite *site, double quota)
{
    double by_quota = (double)site->recent_calls / (quota * (site->plan ? FEATURES_PRIORITY : 1));
    double by_length = cost_ns(site) * SLOW_MARGIN * (double)site->calls / fmax(site->total_ns, 1);
    return CLAMP(floor(fmin(by_quota, by_length)), 1, G_MAXUINT16);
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
void pl_ration(PlRecording *recording, gint64 interval_us)
{
    PlSite *shared = recording->shared.session->sites;
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    for (guint i = 0; i < recording->called_sites->len; i++) {
        PlProbeSite *site = recording->called_sites->pdata[i];
        if (site->recent_calls && site->subject)
            g_ptr_array_add(busy, site);
        else if (shared[site->index].least_weight)
            shared[site->index].least_weight /= 2; /* It may only be between two processes. */
    }
    double budget_ns = (double)interval_us * 1e3 / BUDGET, quota = LEAST_QUOTA;
    while (quota < budget_ns / CALL_NS && spending_ns(busy, quota * QUOTA_STEP) <= budget_ns)
        quota *= QUOTA_STEP;
    for (guint i = 0; i < busy->len; i++) {
        const PlProbeSite *site = busy->pdata[i];
        shared[site->index].least_weight = (guint16)weight_for(site, quota);
    }
}
