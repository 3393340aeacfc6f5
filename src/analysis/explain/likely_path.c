#include "analysis/explain/likely_path.h"

#include <math.h>

/* A callee counts if its mean and one of its percentiles both moved by this factor. */
static const double LEAST_FACTOR = 1.15;
/* The share of its caller's change that a callee must hold to be followed. */
static const double LEAST_PART = 1.0 / 3;
enum { LEAST_CALLS = 20, LEAST_CLEAR_CALLS = 8 };

/* What the calls along @edge gained by their means; 0 unless a percentile agrees. */
static double likely_excess(const PlComparison *comparison, const PlEdge *edge)
{
    const PlNode *callee = edge->callee;
    const PlNodePair *pair = &comparison->pairs[callee->index];
    const PlEdge *old = pl_old_edge(comparison, edge);
    if (!old || callee->calls_is_lower_bound || callee->recursive_calls || callee->cycle ||
        callee->effective_calls < LEAST_CLEAR_CALLS)
        return 0;
    double allowance = comparison->machine.speed * pair->inputs;
    double now = pl_mean_ns(edge), then = pl_mean_ns(old) * allowance;
    double usual = callee->percentile_ns[0] / (pair->old->percentile_ns[0] * allowance),
           slow = callee->percentile_ns[1] / (pair->old->percentile_ns[1] * allowance);
    /* One pre-empted call can spoil the old mean. */
    if (usual > PL_CLEAR_FACTOR)
        then = fmin(then, now / usual);
    else if (callee->effective_calls < LEAST_CALLS || !(fmax(usual, slow) > LEAST_FACTOR))
        return 0;
    if (!(then > 0 && now > LEAST_FACTOR * then))
        return 0;
    /* A mean also rises when the cheap calls are no longer made. */
    double old_calls = (double)old->calls / MAX(old->caller->calls, 1) * edge->caller->calls;
    gboolean has_counts = !old->caller->calls_is_lower_bound && !pair->old->calls_is_lower_bound;
    return fmax(edge->calls * now - fmax(edge->calls, has_counts ? old_calls : 0) * then, 0);
}

static double excess_of_node(const PlComparison *comparison, const PlNode *node)
{
    const PlNodePair *pair = &comparison->pairs[node->index];
    double ratio = pl_mean_ratio(comparison, node) / comparison->machine.speed / pair->inputs;
    return fmax(node->stored->total_ns * (1 - 1 / ratio), pl_excess_of(comparison, node->callers));
}

static const PlEdge *likeliest_callee(const PlComparison *comparison, const PlNode *node, double *passed_on)
{
    const PlEdge *best = NULL;
    double most = *passed_on = 0;
    for (guint i = 0; i < node->callees->len; i++) {
        double excess = likely_excess(comparison, node->callees->pdata[i]);
        *passed_on += excess;
        best = excess > most ? node->callees->pdata[i] : best;
        most = fmax(most, excess);
    }
    return best;
}

GArray *pl_find_likely_steps(const PlComparison *comparison, const GArray *path)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(PlLikelyStep));
    const PlNode *node = g_array_index(path, PlStep, path->len - 1).node;
    guint kept = 0;
    for (double most = -INFINITY; comparison->sign > 0 && node->stored;) {
        double whole = excess_of_node(comparison, node), passed_on;
        const PlEdge *edge = likeliest_callee(comparison, node, &passed_on);
        if (steps->len)
            g_array_index(steps, PlLikelyStep, steps->len - 1).own_share = fmax(1 - passed_on / whole, 0);
        if (whole - passed_on > most) {
            most = whole - passed_on;
            kept = steps->len;
        }
        PlLikelyStep step = { edge, edge ? fmin(likely_excess(comparison, edge) / whole, 1) : 0, 0 };
        if (!(step.share > LEAST_PART))
            break;
        g_array_append_val(steps, step);
        node = edge->callee;
    }
    return g_array_set_size(steps, kept);
}
