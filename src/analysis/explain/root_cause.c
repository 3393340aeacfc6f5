#include "analysis/explain/root_cause.h"

#include <math.h>

enum {
    LEAST_CALLS = 8,
    LEAST_JOINT_CALLS = 40,  /* The median of a few calls can leap from one mode to another. */
    UNMOVED_UNCERTAINTY = 4, /* against a function whose mean rose on a busy machine, but not its median */
};
/* A root cause holds at least this share of a change that is certain. */
static const double LEAST_PART = 0.2;
/* On a busy machine, neighbours on the same core move even medians by up to this factor. */
static const double CONTENDED_FACTOR = 1.5;

/* How much of its callee's change came along @edge. Time breaks ties. */
static double change_weight(const PlComparison *comparison, const PlEdge *edge)
{
    return fmax(comparison->sign * pl_excess(comparison, edge), 0) + PL_LEAST_SHARE * pl_edge_flow(edge);
}

static void trace_paths(PlComparison *comparison)
{
    const GPtrArray *nodes = comparison->nodes;
    PlNodePair *asked = &comparison->pairs[((PlNode *)nodes->pdata[0])->index];
    for (guint i = 0; i < comparison->new.graph->nodes->len; i++) {
        comparison->pairs[i].under = 0;
        comparison->pairs[i].distance = INFINITY;
        comparison->pairs[i].best_arc = NULL;
    }
    asked->under = 1;
    asked->distance = 0;
    gboolean has_moved = TRUE;
    for (guint round = 0; round < PL_SPREADING_ROUNDS && has_moved; round++) {
        has_moved = FALSE;
        for (guint i = 1; i < nodes->len; i++) {
            const PlNode *node = nodes->pdata[i];
            PlNodePair *pair = &comparison->pairs[node->index];
            double whole = 0, under = 0;
            for (guint k = 0; k < node->callers->len; k++)
                whole += change_weight(comparison, node->callers->pdata[k]);
            for (guint k = 0; whole > 0 && k < node->callers->len; k++) {
                const PlEdge *edge = node->callers->pdata[k];
                const PlNodePair *caller = &comparison->pairs[edge->caller->index];
                double part = change_weight(comparison, edge) / whole;
                under += part * caller->under;
                if (part > 0 && caller->distance - log(part) < pair->distance) {
                    pair->distance = caller->distance - log(part);
                    pair->best_arc = edge;
                    has_moved = TRUE;
                }
            }
            has_moved |= under != pair->under;
            pair->under = under;
        }
    }
}

/* A callee that moved the other way is more often noise than a sign that still more began here. */
double pl_own_change(const PlComparison *comparison, const PlNode *node)
{
    double began = comparison->sign * pl_excess_of(comparison, node->callers);
    for (guint i = 0; i < node->callees->len; i++)
        began -= fmax(comparison->sign * pl_excess(comparison, node->callees->pdata[i]), 0);
    return began;
}

/* The factor by which a percentile of @node's time moved, in the direction being explained. */
static double percentile_factor(const PlComparison *comparison, const PlNode *node, guint level)
{
    const PlNodePair *pair = &comparison->pairs[node->index];
    double now = node->percentile_ns[level],
           then = pair->old->percentile_ns[level] * comparison->machine.speed * pair->inputs;
    return comparison->sign > 0 ? (now - PL_JITTER_NS) / then : (then - PL_JITTER_NS) / now;
}

static gboolean kept_both_probes(const PlComparison *comparison, const PlNode *node)
{
    const PlNode *old = comparison->pairs[node->index].old;
    return old && !node->calls_is_lower_bound && !old->calls_is_lower_bound;
}

/* A probe that was retired timed only the start of its run, so a function that kept both must agree. */
static gboolean is_confirmed(const PlComparison *comparison, const PlNode *node)
{
    const PlNodePair *pair = &comparison->pairs[node->index];
    if (kept_both_probes(comparison, node))
        return (comparison->sign > 0 ? pair->shift.rise : pair->shift.fall) > 1;
    return pair->best_arc && is_confirmed(comparison, pair->best_arc->caller);
}

/* Unless the function asked about has moved too (by @factor), all measures of @node must agree. */
static gboolean shift_is_credible(const PlComparison *comparison, const PlNode *node, double factor)
{
    const PlNodePair *pair = &comparison->pairs[node->index];
    double own = comparison->sign > 0 ? pair->shift.rise : pair->shift.fall;
    if (factor > 1 + PL_RUN_NOISE)
        return own > 1;
    return own > PL_CLEAR_FACTOR &&
           pow(pl_mean_ratio(comparison, node), comparison->sign) > CONTENDED_FACTOR &&
           fmax(percentile_factor(comparison, node, 0), percentile_factor(comparison, node, 1)) >
               CONTENDED_FACTOR &&
           is_confirmed(comparison, node);
}

/* The less that the function asked about has moved (by @factor), the more evidence is needed below it. A mean
 * that moves without its percentiles is often just a busy machine. */
static gboolean mean_is_credible(const PlComparison *comparison, const PlNode *node, double factor)
{
    const PlNode *old = comparison->pairs[node->index].old;
    double usual = percentile_factor(comparison, node, 0), slow = percentile_factor(comparison, node, 1);
    gboolean has_many = fmin(node->effective_calls, old->effective_calls) >= LEAST_CALLS;
    gboolean is_clear =
        factor > PL_CLEAR_FACTOR || (has_many && usual > PL_CLEAR_FACTOR &&
                                     node->effective_calls + old->effective_calls >= LEAST_JOINT_CALLS);
    if (factor <= 1 + PL_RUN_NOISE)
        return is_clear && (kept_both_probes(comparison, node) || is_confirmed(comparison, node));
    if (is_clear)
        return TRUE;
    /* Waiting for a processor hardly touches the median of short calls, but adds to every long one. */
    if (comparison->machine.is_contended)
        return has_many && usual > CONTENDED_FACTOR &&
               fmax(node->percentile_ns[0], old->percentile_ns[0]) < PL_SHORT_CALL_NS;
    return !has_many || usual > 1 + 2 * PL_RUN_NOISE || slow > PL_CLEAR_FACTOR;
}

/* How much of what @began in a function with no known shift may be chance; INFINITY if all of it. */
static double uncertainty_of_mean(const PlComparison *comparison, const PlNode *node, double began)
{
    double uncertainty =
        PL_RUN_NOISE * fmax(pl_edges_flow(node->callers) - pl_excess_of(comparison, node->callers), 0);
    if (began <= uncertainty)
        return INFINITY;
    if (comparison->machine.is_contended && node->calls >= PL_LEAST_MEDIAN_CALLS &&
        percentile_factor(comparison, node, 0) < CONTENDED_FACTOR)
        uncertainty += UNMOVED_UNCERTAINTY * began;
    /* A mean of a few calls that stand for many is often just their cold caches. */
    if (node->stored && node->stored->measured < node->calls)
        uncertainty += began * LEAST_CALLS / fmax(node->effective_calls, 1);
    return uncertainty;
}

const PlNode *pl_find_root_cause(PlComparison *comparison, int sign, PlFactors factors)
{
    comparison->sign = sign;
    trace_paths(comparison);
    const PlNode *best = NULL, *asked = comparison->nodes->pdata[0];
    /* A change for some inputs only may be little of the whole time. */
    double sure_change =
        sign * comparison->pairs[asked->index].shift.excess_ns * (asked->calls - asked->recursive_calls);
    double most = 0, least = fmin(PL_LEAST_SHARE * asked->total_ns,
                                  sure_change > 0 ? LEAST_PART * sure_change : INFINITY);
    for (guint i = 0; i < comparison->nodes->len; i++) {
        const PlNode *node = comparison->nodes->pdata[i];
        const PlNodePair *pair = &comparison->pairs[node->index];
        if (!pair->old || (i && !pair->best_arc) ||
            !(pair->shift.is_known ? shift_is_credible(comparison, node, factors.peak)
                                   : mean_is_credible(comparison, node, factors.overall)))
            continue;
        /* What began is a difference of estimates, so it counts for less where those are large beside it. */
        double began = pl_own_change(comparison, node);
        double uncertainty = fmax(sign * pair->passed_on, 0) +
                             (pair->shift.is_known ? 0 : uncertainty_of_mean(comparison, node, began));
        /* The means of a retired probe can show far more than the whole change, by chance alone. */
        if (sure_change > 0 && !kept_both_probes(comparison, node))
            uncertainty += began * fmax(pow(pair->under * began / sure_change, 2) - 1, 0);
        double score = pair->under * began * began / (began + uncertainty);
        if (pair->under * began > least && score > most) {
            best = node;
            most = score;
        }
    }
    return best;
}
