#include "capture/record/call_budget.h"

#include "capture/sample/events.h"

#include <math.h>

enum {
    BUDGET = 100, /* Measuring and storing calls may take one part in this many of the time. */
    CALL_NS = 1500,
    READ_NS = 40,
    NAMED_FEATURE_NS = 200, /* Its name is spelt and looked up at each call. */
    FEATURES_PRIORITY = 8,
    MOST_USUAL_WEIGHT = 64,
    SLOW_MARGIN = 400, /* A call that is this many times as long as measuring it is always worth it. */
};
static const double LEAST_QUOTA = 0.25, QUOTA_STEP = 1.5;

/* What a site asks of the budget. */
typedef struct {
    double calls, priority, cost_ns;
    double most_weight; /* for the length of its calls */
} Demand;

static double cost_ns(const PlProbeSite *site)
{
    if (!site->binary && site->recorded)
        return CALL_NS + MIN(site->recorded->row->len, PL_MAX_ATTACHED) * NAMED_FEATURE_NS;
    return CALL_NS + (site->plan ? site->plan->reads->len * READ_NS : 0);
}

/* In a script's deep stacks, dozens of functions would each claim a share of the same time. */
static double claimed_ns(const PlRecording *recording, const PlProbeSite *site)
{
    gboolean knows_self_time = site->is_script && recording->shared.session->contexts.period_ns;
    return knows_self_time ? (double)site->recorded->samples * PL_SAMPLE_PERIOD_NS : site->total_ns;
}

static Demand demand_of(const PlRecording *recording, const PlProbeSite *site)
{
    double cost = cost_ns(site);
    return (Demand){ (double)site->recent_calls, site->plan ? FEATURES_PRIORITY : 1, cost,
                     cost * SLOW_MARGIN * (double)site->calls / fmax(claimed_ns(recording, site), 1) };
}

static double at_most_for_length(const Demand *demand, double weight)
{
    return CLAMP(floor(MIN(weight, demand->most_weight)), 1, G_MAXUINT16);
}

/* The weight that gives @demand its share if a function without features gets @quota calls. */
static double weight_for(const Demand *demand, double quota)
{
    return at_most_for_length(demand, demand->calls / (quota * demand->priority));
}

static double spending_ns(const GArray *demands, double quota)
{
    double ns = 0;
    for (guint i = 0; i < demands->len; i++) {
        const Demand *demand = &g_array_index(demands, Demand, i);
        ns += demand->calls / weight_for(demand, quota) * demand->cost_ns;
    }
    return ns;
}

/* Water-filling: all functions get the same quota, the largest that fits, and those with fewer calls keep
 * them all. */
void pl_call_budget_share(PlRecording *recording, gint64 interval_us)
{
    PlSite *shared = recording->shared.session->sites;
    double calls = 0;
    g_autoptr(GArray) busy = g_array_new(FALSE, FALSE, sizeof(Demand));
    for (guint i = 0; i < recording->called_sites->len; i++) {
        const PlProbeSite *site = recording->called_sites->pdata[i];
        if (site->recent_calls && site->recorded && !shared[site->index].retire) {
            Demand demand = demand_of(recording, site);
            g_array_append_val(busy, demand);
            calls += demand.calls;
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
        Demand demand = demand_of(recording, site);
        shared[site->index].least_weight = (guint16)(site->recent_calls ? weight_for(&demand, quota)
                                                     : site->plan       ? 1
                                                                        : at_most_for_length(&demand, usual));
    }
}
