#include "analysis/explain/excess.h"

#include "data/law/evaluate.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    LEAST_FUNCTIONS = 30, /* functions that must agree before the machine is blamed */
    LEAST_SHIFT_CALLS = 20,
    BUSY_FUNCTION_CALLS = 1000,
};
/* Old laws that predict less than this factor for the new calls show no change of input. */
static const double INPUT_FACTOR = 1.25;

const PlEdge *pl_old_edge(const PlComparison *comparison, const PlEdge *edge)
{
    const PlNode *caller = comparison->pairs[edge->caller->index].old;
    const PlNode *callee = comparison->pairs[edge->callee->index].old;
    return caller && callee ? pl_graph_find_edge(comparison->old.graph, caller, callee) : NULL;
}

/* The graph may have lowered a total to fit its caller's, and by another factor in each run. After a probe is
 * retired, the total also holds time of calls that the count lacks. */
double pl_mean_ns(const PlEdge *edge)
{
    return edge->callee->calls_is_lower_bound || !edge->calls
               ? edge->mean_ns
               : fmax(edge->total_ns / edge->calls, edge->mean_ns);
}

/* 0 if there were no such calls. A retired probe may just have missed them, so its other calls stand in. */
double pl_old_mean_ns(const PlComparison *comparison, const PlEdge *edge)
{
    const PlEdge *old = pl_old_edge(comparison, edge);
    const PlNode *callee = comparison->pairs[edge->callee->index].old;
    if (old)
        return pl_mean_ns(old);
    return callee && callee->calls_is_lower_bound ? callee->stored->total_ns / callee->calls : 0;
}

double pl_mean_ratio(const PlComparison *comparison, const PlNode *node)
{
    const PlNode *old = comparison->pairs[node->index].old;
    if (!node->stored || !old->stored)
        return NAN;
    return node->stored->total_ns / node->calls / (old->stored->total_ns / old->calls);
}

/* The time of the new calls along @edge, less what they would have taken in the old run. */
static double measured_excess(const PlComparison *comparison, const PlEdge *edge)
{
    double expected = pl_old_mean_ns(comparison, edge) * comparison->machine.speed *
                      comparison->pairs[edge->callee->index].inputs;
    if (!(expected > 0 && edge->total_ns > 0) || fmax(expected, pl_mean_ns(edge)) < 2 * PL_JITTER_NS)
        return 0;
    return fmin(edge->calls * (pl_mean_ns(edge) - expected) / edge->total_ns, 1) * pl_edge_flow(edge);
}

static double claim_of(const PlComparison *comparison, const PlEdge *edge, gboolean is_fall)
{
    return fmax((is_fall ? -1 : 1) * measured_excess(comparison, edge), 0) +
           PL_LEAST_SHARE * pl_edge_flow(edge);
}

static void sum_callers(PlComparison *comparison, const PlNode *node)
{
    PlNodePair *pair = &comparison->pairs[node->index];
    pair->flow_in = pl_edges_flow(node->callers);
    for (guint i = 0; i < node->callers->len; i++) {
        pair->claims[FALSE] += claim_of(comparison, node->callers->pdata[i], FALSE);
        pair->claims[TRUE] += claim_of(comparison, node->callers->pdata[i], TRUE);
    }
}

/* The part of its callee's shift that came along @edge. The means only say how to share it among the callers.
 */
static double shifted_excess(const PlComparison *comparison, const PlEdge *edge)
{
    const PlNode *callee = edge->callee;
    const PlNodePair *pair = &comparison->pairs[callee->index];
    const PlShift *shift = &pair->shift;
    double whole = pair->flow_in;
    /* In a recursion, the same time is in the calls of several levels. */
    double excess = callee->recursive_calls || callee->cycle
                        ? whole * shift->excess_ns / (shift->expected_ns + shift->excess_ns)
                        : callee->calls * shift->excess_ns;
    /* Its calls may be too few to show what those of its callees do. */
    excess = pair->passed_on > fmax(excess, 0) && excess >= 0 ? pair->passed_on : excess;
    excess = fmin(excess, whole);
    double all = pair->claims[excess < 0];
    return all > 0 ? excess * claim_of(comparison, edge, excess < 0) / all : 0;
}

/* Calls that are both more and dearer owe their time to the two factors jointly, so each factor gets a part
 * by its logarithm. Otherwise a little drift in a callee would be blamed for a hundred times as many calls.
 */
static double without_more_calls(const PlComparison *comparison, const PlEdge *edge, double excess)
{
    const PlEdge *old = pl_old_edge(comparison, edge);
    if (!old)
        return excess;
    double flow = pl_edge_flow(edge), dearer = flow / (flow - excess);
    double more =
        pl_step_along(edge).calls / pl_step_along(old).calls / comparison->pairs[edge->caller->index].inputs;
    if (!(more > 1 && dearer > 1 && isfinite(more * dearer)))
        return excess;
    return flow * (1 - 1 / (more * dearer)) * log(dearer) / log(more * dearer);
}

/* A function that was retired in both runs gives no sure evidence, and what its callees gained passes
 * through. */
double pl_excess(const PlComparison *comparison, const PlEdge *edge)
{
    const PlNodePair *callee = &comparison->pairs[edge->callee->index];
    double whole = callee->flow_in;
    if (edge->callee->calls_is_lower_bound && callee->old && callee->old->calls_is_lower_bound)
        return whole > 0 ? callee->passed_on * pl_edge_flow(edge) / whole : 0;
    return without_more_calls(comparison, edge,
                              (callee->shift.is_known ? shifted_excess : measured_excess)(comparison, edge));
}

double pl_excess_of(const PlComparison *comparison, const GPtrArray *edges)
{
    double sum = 0;
    for (guint i = 0; i < edges->len; i++)
        sum += pl_excess(comparison, edges->pdata[i]);
    return sum;
}

/* A regression moves few functions, and a slower machine moves them all. NAN if too few have @least_calls. */
static double median_ratio(const PlComparison *comparison, guint64 least_calls)
{
    g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < comparison->new.graph->nodes->len; i++) {
        const PlNode *node = comparison->new.graph->nodes->pdata[i], *old = comparison->pairs[i].old;
        double ratio = old ? node->percentile_ns[0] / old->percentile_ns[0] : NAN;
        if (old && isfinite(ratio) && ratio > 0 && MIN(node->calls, old->calls) >= least_calls)
            g_array_append_val(ratios, ratio);
    }
    return ratios->len < LEAST_FUNCTIONS
               ? NAN
               : gsl_stats_median(&g_array_index(ratios, double, 0), 1, ratios->len);
}

/* Functions with few calls may have seen only the program's start. */
static double machine_speed(const PlComparison *comparison)
{
    double ratio = median_ratio(comparison, BUSY_FUNCTION_CALLS);
    ratio = isnan(ratio) ? median_ratio(comparison, PL_LEAST_MEDIAN_CALLS) : ratio;
    return isnan(ratio) ? 1 : ratio;
}

/* The mean of what @law predicts for @node's stored calls; NAN if they cannot be read. */
static double predicted_mean(const PlLaw *law, PlProfile *profile, const PlNode *node)
{
    g_autoptr(PlCalls) calls = pl_profile_calls(profile, node->stored, NULL, NULL);
    g_autoptr(GPtrArray) columns = calls ? pl_law_columns(law, calls) : NULL;
    double sum = 0, count = 0;
    for (size_t row = 0; calls && row < calls->rows; row++) {
        double median = pl_law_quantile(law, (PlRow){ columns, row }, 0.5);
        sum += median > 0 ? calls->weights[row] * median : 0;
        count += median > 0 ? calls->weights[row] : 0;
    }
    return count ? sum / count : NAN;
}

/* A function that still follows its old law has not changed, whatever its new inputs cost. */
static gboolean allow_for_inputs(PlComparison *comparison, void (*progress)(guint, guint), GError **error)
{
    const PlNode *asked = comparison->nodes->pdata[0];
    g_autoptr(GPtrArray) olds = g_ptr_array_new();
    for (guint i = 0; i < comparison->nodes->len; i++) {
        const PlNode *node = comparison->nodes->pdata[i];
        PlNode *old = comparison->pairs[node->index].old;
        if (old && pl_node_has_features(node) && pl_node_has_features(old) &&
            fmax(node->total_ns, old->total_ns) > PL_LEAST_SHARE * asked->total_ns)
            g_ptr_array_add(olds, old);
    }
    if (!pl_graph_add_laws(comparison->old.profile, olds, progress, error))
        return FALSE;
    for (guint i = 0; i < olds->len; i++) {
        const PlNode *old = olds->pdata[i], *node = pl_graph_find(comparison->new.graph, old->name);
        if (!old->law)
            continue;
        double predicted = predicted_mean(old->law, comparison->new.profile, node) /
                           predicted_mean(old->law, comparison->old.profile, old);
        double seen = pl_mean_ratio(comparison, node) / comparison->machine.speed;
        if (predicted > INPUT_FACTOR && seen > 1)
            comparison->pairs[node->index].inputs = fmin(predicted, seen);
        else if (predicted < 1 / INPUT_FACTOR)
            comparison->pairs[node->index].inputs = seen > 0 && seen < 1 ? fmax(predicted, seen) : predicted;
    }
    return TRUE;
}

static gboolean find_shift(PlComparison *comparison, const PlNode *node, GError **error)
{
    PlNodePair *pair = &comparison->pairs[node->index];
    if (!pair->old || fmin(pair->old->effective_calls, node->effective_calls) < LEAST_SHIFT_CALLS ||
        (node->calls_is_lower_bound && pair->old->calls_is_lower_bound))
        return TRUE;
    g_autoptr(PlCalls) old = pl_profile_calls(comparison->old.profile, pair->old->stored, NULL, error);
    g_autoptr(PlCalls) new =
        old ? pl_profile_calls(comparison->new.profile, node->stored, NULL, error) : NULL;
    if (!new)
        return FALSE;
    PlShift shift =
        pl_shift_between(old, new, pl_node_has_features(node) ? pair->old->law : NULL, comparison->machine);
    /* Quantiles miss a few calls that became far slower. A mean shows them, unless they may have been waits.
     */
    double mean_factor = pl_node_mean_ns(node) / pl_node_mean_ns(pair->old) / pair->inputs /
                         fmax(comparison->machine.speed, 1);
    if (comparison->machine.is_contended ||
        !(mean_factor > PL_CLEAR_FACTOR * (1 + shift.excess_ns / shift.expected_ns)))
        pair->shift = shift;
    return TRUE;
}

gboolean pl_comparison_init(PlComparison *comparison, PlNode *function, void (*progress)(guint, guint),
                            GError **error)
{
    const GPtrArray *all = comparison->new.graph->nodes;
    comparison->pairs = g_new(PlNodePair, all->len);
    comparison->nodes = pl_graph_nodes_under(comparison->new.graph, function);
    for (guint i = 0; i < all->len; i++)
        comparison->pairs[i] =
            (PlNodePair){ .old = pl_graph_find(comparison->old.graph, ((PlNode *)all->pdata[i])->name),
                          .inputs = 1 };
    comparison->machine = (PlMachine){ machine_speed(comparison), comparison->old.graph->was_contended ||
                                                                      comparison->new.graph->was_contended };
    if (!allow_for_inputs(comparison, progress, error))
        return FALSE;
    for (guint i = 0; i < all->len; i++)
        sum_callers(comparison, all->pdata[i]);
    for (guint i = 0; i < comparison->nodes->len; i++) {
        if (!find_shift(comparison, comparison->nodes->pdata[i], error))
            return FALSE;
    }
    gboolean has_moved = TRUE;
    for (guint round = 0; round < PL_SPREADING_ROUNDS && has_moved; round++) {
        has_moved = FALSE;
        for (guint i = comparison->nodes->len; i--;) {
            const PlNode *node = comparison->nodes->pdata[i];
            double passed_on = pl_excess_of(comparison, node->callees);
            has_moved |= passed_on != comparison->pairs[node->index].passed_on;
            comparison->pairs[node->index].passed_on = passed_on;
        }
    }
    return TRUE;
}

void pl_comparison_clear(PlComparison *comparison)
{
    g_clear_pointer(&comparison->pairs, g_free);
    g_clear_pointer(&comparison->nodes, g_ptr_array_unref);
}
