/* Finds where a change between two runs starts: in the function that takes in the most excess that it does
 * not pass on. */
#include "explain/excess.h"

#include <math.h>

enum {
    MOST_UNCHANGED = 4,
    JITTER_NS =
        150, /* A short call that is seldom measured, and so with cold caches, can look this much longer. */
    LEAST_WITNESSES = 8,
    UNMOVED_DOUBT = 4, /* against a function whose mean rose on a busy machine, but not its median */
    SHORT_CALL_NS = 1000000,
};
/* Runs of one program differ by this share of a function's time. */
static const double NOISE = 0.1;
/* No noise makes a time move by this factor. */
static const double CLEAR_FACTOR = 2;
/* On a busy machine, neighbours on the same core move even medians by up to this factor. */
static const double CROWDED_FACTOR = 1.5;

/* How much of its callee's change came along @edge. Time breaks ties. */
static double pull(const PlComparison *comparison, const PlEdge *edge)
{
    return fmax(comparison->sign * pl_excess(comparison, edge), 0) + PL_LEAST_SHARE * pl_edge_flow(edge);
}

static void trace_ways(PlComparison *comparison)
{
    const GPtrArray *nodes = comparison->nodes;
    PlTwin *asked = &comparison->twins[((PlNode *)nodes->pdata[0])->index];
    for (guint i = 0; i < comparison->new.graph->nodes->len; i++) {
        comparison->twins[i].under = 0;
        comparison->twins[i].distance = INFINITY;
        comparison->twins[i].way = NULL;
    }
    asked->under = 1;
    asked->distance = 0;
    for (guint round = 0; round < PL_SPREADING_ROUNDS; round++) {
        for (guint i = 1; i < nodes->len; i++) {
            const PlNode *node = nodes->pdata[i];
            PlTwin *twin = &comparison->twins[node->index];
            double whole = 0, under = 0;
            for (guint k = 0; k < node->callers->len; k++)
                whole += pull(comparison, node->callers->pdata[k]);
            for (guint k = 0; whole > 0 && k < node->callers->len; k++) {
                const PlEdge *edge = node->callers->pdata[k];
                const PlTwin *caller = &comparison->twins[edge->caller->index];
                double part = pull(comparison, edge) / whole;
                under += part * caller->under;
                if (part > 0 && caller->distance - log(part) < twin->distance) {
                    twin->distance = caller->distance - log(part);
                    twin->way = edge;
                }
            }
            twin->under = under;
        }
    }
}

static double origin(const PlComparison *comparison, const PlNode *node)
{
    return comparison->sign *
           (pl_excess_of(comparison, node->callers) - pl_excess_of(comparison, node->callees));
}

/* The factor by which a percentile of @node's time moved, in the direction being explained. */
static double shift(const PlComparison *comparison, const PlNode *node, guint level)
{
    const PlTwin *twin = &comparison->twins[node->index];
    double now = node->percentile_ns[level],
           then = twin->old->percentile_ns[level] * comparison->speed * twin->inputs;
    return comparison->sign > 0 ? (now - JITTER_NS) / then : (then - JITTER_NS) / now;
}

static gboolean is_crowded(const PlComparison *comparison)
{
    return comparison->old.graph->was_crowded || comparison->new.graph->was_crowded;
}

/* The less that the function asked about has moved (by @factor), the more evidence is needed below it. A mean
 * that moves without its percentiles is often just a busy machine. */
static gboolean is_credible(const PlComparison *comparison, const PlNode *node, double factor)
{
    double usual = shift(comparison, node, 0), slow = shift(comparison, node, 1);
    const PlNode *old = comparison->twins[node->index].old;
    gboolean has_many = fmin(node->witnesses, old->witnesses) >= LEAST_WITNESSES;
    gboolean is_clear = factor > CLEAR_FACTOR || (has_many && usual > CLEAR_FACTOR);
    if (is_clear || factor <= 1 + NOISE)
        return is_clear;
    /* Waiting for a processor hardly touches the median of short calls, but adds to every long one. */
    if (is_crowded(comparison))
        return has_many && usual > CROWDED_FACTOR &&
               fmax(node->percentile_ns[0], old->percentile_ns[0]) < SHORT_CALL_NS;
    return !has_many || usual > 1 + 2 * NOISE || slow > CLEAR_FACTOR;
}

/* The function in which the most began; NULL if there is none. Its own time is a difference of estimates, so
 * it counts for less where those are large beside it. */
static const PlNode *find_culprit(PlComparison *comparison, int sign, double factor)
{
    comparison->sign = sign;
    trace_ways(comparison);
    const PlNode *best = NULL;
    double most = 0;
    for (guint i = 0; i < comparison->nodes->len; i++) {
        const PlNode *node = comparison->nodes->pdata[i];
        const PlTwin *twin = &comparison->twins[node->index];
        if (!twin->old || (i && !twin->way) || !is_credible(comparison, node, factor))
            continue;
        double began = origin(comparison, node);
        double expected = fmax(pl_edges_flow(node->callers) - pl_excess_of(comparison, node->callers), 0);
        double doubt = NOISE * expected + fmax(comparison->sign * twin->passed_on, 0);
        if (is_crowded(comparison) && node->calls >= PL_LEAST_WITNESS_CALLS &&
            shift(comparison, node, 0) < CROWDED_FACTOR)
            doubt += UNMOVED_DOUBT * began;
        double score = twin->under * began * began / (began + doubt);
        if (twin->under * began > PL_LEAST_SHARE * ((PlNode *)comparison->nodes->pdata[0])->total_ns &&
            began > NOISE * expected && score > most) {
            best = node;
            most = score;
        }
    }
    return best;
}

static PlStep compare_along(const PlComparison *comparison, const PlEdge *edge, double change)
{
    const PlEdge *old = pl_old_edge(comparison, edge);
    PlStep step = pl_step_along(edge), before = old ? pl_step_along(old) : (PlStep){ 0 };
    const PlNode *callee = comparison->twins[edge->callee->index].old;
    step.old_calls = callee && callee->calls_is_lower_bound ? NAN : before.calls;
    step.old_ns = pl_old_mean_ns(comparison, edge) > 0 ? pl_old_mean_ns(comparison, edge) : NAN;
    step.ns = pl_mean_ns(edge) > 0 ? pl_mean_ns(edge) : NAN;
    step.share = fmin(fmax(pl_excess(comparison, edge) / change, 0), 1);
    step.is_more_often = step.calls > (1 + NOISE) * step.old_calls;
    step.is_costlier = step.ns > (1 + NOISE) * comparison->speed * step.old_ns;
    return step;
}

/* Looks for a callee whose count, and not its cost, accounts for most of what began in @culprit. */
static void find_repeated(const PlComparison *comparison, const PlNode *culprit, PlExplanation *explanation)
{
    double most = origin(comparison, culprit) / 2;
    for (guint i = 0; i < culprit->callees->len; i++) {
        const PlEdge *edge = culprit->callees->pdata[i];
        PlStep step = compare_along(comparison, edge, 1);
        double each = step.old_ns > 0 ? step.old_ns * comparison->speed : step.ns;
        double effect = comparison->sign * (step.calls - step.old_calls) * culprit->calls * each;
        if (edge->callee != culprit && effect > most) {
            most = effect;
            explanation->repeated = step;
        }
    }
}

static void list_unchanged(const PlComparison *comparison, PlExplanation *explanation)
{
    const GArray *path = explanation->path;
    double least_ns = PL_LEAST_SHARE * g_array_index(path, PlStep, 0).node->total_ns;
    for (guint i = 0; i < path->len; i++) {
        const PlNode *node = g_array_index(path, PlStep, i).node;
        const PlNode *next =
            i + 1 < path->len ? g_array_index(path, PlStep, i + 1).node : explanation->repeated.node;
        for (guint k = 0; k < node->callees->len && explanation->unchanged->len < MOST_UNCHANGED; k++) {
            const PlEdge *edge = node->callees->pdata[k];
            PlStep step = compare_along(comparison, edge, 1);
            if (edge->callee != next && pl_edge_flow(edge) > least_ns && step.old_ns > 0 &&
                !isnan(step.calls) && !step.is_more_often && !step.is_costlier &&
                fabs(pl_excess(comparison, edge)) < CLEAR_FACTOR * NOISE * pl_edge_flow(edge))
                g_array_append_val(explanation->unchanged, step);
        }
    }
}

static void conclude(PlComparison *comparison, PlExplanation *explanation)
{
    const PlNode *asked = comparison->nodes->pdata[0];
    const PlTwin *twin = &comparison->twins[asked->index];
    PlStep first = { .node = asked,
                     .share = 1,
                     .calls = NAN,
                     .old_calls = NAN,
                     .ns = pl_node_mean_ns(asked),
                     .old_ns = pl_node_mean_ns(twin->old) };
    explanation->ratio = first.old_ns > 0 ? first.ns / first.old_ns : 1;
    explanation->speed = comparison->speed;
    /* It must have moved both by the clock and against the other functions. */
    double plain = explanation->ratio / twin->inputs, adjusted = plain / comparison->speed;
    gboolean is_faster = 1 / fmax(plain, adjusted) > (is_crowded(comparison) ? CLEAR_FACTOR : 1 + NOISE);
    const PlNode *culprit = find_culprit(comparison, 1, fmin(plain, adjusted));
    if (!culprit && is_faster)
        culprit = find_culprit(comparison, -1, 1 / fmax(plain, adjusted));
    explanation->has_changed = culprit != NULL;
    if (twin->inputs != 1)
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("By its old law, the new inputs of %s account for a factor of %.2f.",
                                        asked->name, twin->inputs));
    if (is_crowded(comparison))
        g_ptr_array_add(
            explanation->notes,
            g_strdup(
                "The machine was busy, so only a large change can be told from waiting for a processor."));
    first.is_costlier = explanation->ratio > 1 + NOISE;
    g_array_append_val(explanation->path, first);
    if (!culprit)
        return;
    double began = origin(comparison, culprit);
    double change =
        comparison->sign * fmax(comparison->sign * pl_excess_of(comparison, asked->callers), began);
    for (const PlNode *node = culprit; node != asked; node = comparison->twins[node->index].way->caller) {
        PlStep step = compare_along(comparison, comparison->twins[node->index].way, change);
        g_array_insert_val(explanation->path, 1, step);
    }
    explanation->own_share = comparison->twins[culprit->index].under * began / fabs(change);
    if (culprit->calls_is_lower_bound != comparison->twins[culprit->index].old->calls_is_lower_bound)
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("In one run, %s was timed only until its probe was retired; confirm "
                                        "this with `record --exact-counts`.",
                                        culprit->name));
    find_repeated(comparison, culprit, explanation);
    list_unchanged(comparison, explanation);
    if (!explanation->repeated.node)
        pl_explanation_note_limits(explanation);
}

PlExplanation *pl_explain_change(PlRun old, PlRun new, PlNode *function, void (*progress)(guint, guint),
                                 GError **error)
{
    g_autoptr(PlExplanation) explanation = pl_explanation_new(new, function, progress, error);
    if (!explanation)
        return NULL;
    g_auto(PlComparison) comparison = { .old = old, .new = new };
    if (!pl_comparison_init(&comparison, function, progress, error))
        return NULL;
    explanation->is_change = TRUE;
    conclude(&comparison, explanation);
    return g_steal_pointer(&explanation);
}
