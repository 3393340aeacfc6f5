/* Finds where a change between two runs starts.
 *
 * An arc's excess is its new time less what the same calls would have cost in the old run. What a function
 * takes in as excess, less what it passes on, began there: in its own code, or in how often it calls. */
#include "analyse/explain_parts.h"

#include "law/evaluate.h"

#include <math.h>

enum {
    LEAST_WITNESSES = 20, /* functions that must agree before the machine is blamed */
    LEAST_WITNESS_CALLS = 30,
    SPREADING_ROUNDS = 32,
    MOST_UNCHANGED = 4,
};
/* Runs of one program differ by this share of a function's time. */
static const double NOISE = 0.1;
/* No noise makes a time move by this factor. */
static const double CLEAR_FACTOR = 2;
static const double LEAST_SHARE = 0.03;
/* Old laws that predict less than this factor for the new calls show no change of input. */
static const double INPUT_FACTOR = 1.25;

/* What is known of a function of the new run. */
typedef struct {
    PlNode *old;
    double inputs;    /* the factor in its cost that other inputs account for */
    double passed_on; /* the excess of its callees */
    double under;     /* the part of its excess that comes through the function asked about */
    double distance;  /* from that function: -log of the part that comes along the best path */
    const PlEdge *way;
} Twin;

typedef struct {
    PlRun old, new;
    Twin *twins;
    GPtrArray *nodes; /* the function asked about, then those under it */
    double speed;
    double sign; /* -1 when a gain is to be explained */
} Comparison;

static const PlEdge *old_edge(const Comparison *comparison, const PlEdge *edge)
{
    const PlNode *caller = comparison->twins[edge->caller->index].old;
    const PlNode *callee = comparison->twins[edge->callee->index].old;
    return caller && callee ? pl_graph_find_edge(comparison->old.graph, caller, callee) : NULL;
}

/* After a probe is retired, the arc's total holds time of calls that its count lacks. */
static double mean_of(const PlEdge *edge)
{
    return edge->callee->calls_is_lower_bound || !edge->calls ? edge->mean_ns : edge->total_ns / edge->calls;
}

/* The time of the new calls along @edge, less what they would have taken in the old run. */
static double measured_excess(const Comparison *comparison, const PlEdge *edge)
{
    const PlEdge *old = old_edge(comparison, edge);
    if (!old || !(mean_of(old) > 0 && edge->total_ns > 0))
        return 0;
    double expected = mean_of(old) * comparison->speed * comparison->twins[edge->callee->index].inputs;
    return edge->calls * (mean_of(edge) - expected) * pl_edge_flow(edge) / edge->total_ns;
}

/* A function that was retired in both runs is no sure witness, and what its callees gained passes through. */
static double excess(const Comparison *comparison, const PlEdge *edge)
{
    const Twin *callee = &comparison->twins[edge->callee->index];
    double whole = pl_edges_flow(edge->callee->callers);
    if (edge->callee->calls_is_lower_bound && callee->old && callee->old->calls_is_lower_bound)
        return whole > 0 ? callee->passed_on * pl_edge_flow(edge) / whole : 0;
    return measured_excess(comparison, edge);
}

static double excess_of(const Comparison *comparison, const GPtrArray *edges)
{
    double sum = 0;
    for (guint i = 0; i < edges->len; i++)
        sum += excess(comparison, edges->pdata[i]);
    return sum;
}

static int rising(gconstpointer left, gconstpointer right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* A regression moves few functions that call nothing; a slower machine moves them all. */
static double machine_speed(const Comparison *comparison)
{
    g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < comparison->new.graph->nodes->len; i++) {
        const PlNode *node = comparison->new.graph->nodes->pdata[i], *old = comparison->twins[i].old;
        double ratio = old ? node->percentile_ns[0] / old->percentile_ns[0] : NAN;
        if (isfinite(ratio) && ratio > 0 && !node->callees->len &&
            MIN(node->calls, old->calls) >= LEAST_WITNESS_CALLS)
            g_array_append_val(ratios, ratio);
    }
    g_array_sort(ratios, rising);
    return ratios->len < LEAST_WITNESSES ? 1 : g_array_index(ratios, double, ratios->len / 2);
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
static gboolean allow_for_inputs(Comparison *comparison, void (*progress)(guint, guint), GError **error)
{
    const PlNode *asked = comparison->nodes->pdata[0];
    g_autoptr(GPtrArray) olds = g_ptr_array_new();
    for (guint i = 0; i < comparison->nodes->len; i++) {
        const PlNode *node = comparison->nodes->pdata[i];
        PlNode *old = comparison->twins[node->index].old;
        if (old && pl_node_has_features(node) && pl_node_has_features(old) &&
            fmax(node->total_ns, old->total_ns) > LEAST_SHARE * asked->total_ns)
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
        double seen =
            node->stored->total_ns / node->calls / (old->stored->total_ns / old->calls) / comparison->speed;
        if (predicted > INPUT_FACTOR && seen > 1)
            comparison->twins[node->index].inputs = fmin(predicted, seen);
        else if (predicted < 1 / INPUT_FACTOR)
            comparison->twins[node->index].inputs = seen > 0 && seen < 1 ? fmax(predicted, seen) : predicted;
    }
    return TRUE;
}

/* How much of its callee's change came along @edge. Time breaks ties. */
static double pull(const Comparison *comparison, const PlEdge *edge)
{
    return fmax(comparison->sign * excess(comparison, edge), 0) + LEAST_SHARE * pl_edge_flow(edge);
}

static void trace_ways(Comparison *comparison)
{
    const GPtrArray *nodes = comparison->nodes;
    Twin *asked = &comparison->twins[((PlNode *)nodes->pdata[0])->index];
    asked->under = 1;
    asked->distance = 0;
    for (guint round = 0; round < SPREADING_ROUNDS; round++) {
        for (guint i = 1; i < nodes->len; i++) {
            const PlNode *node = nodes->pdata[i];
            Twin *twin = &comparison->twins[node->index];
            double whole = 0, under = 0;
            for (guint k = 0; k < node->callers->len; k++)
                whole += pull(comparison, node->callers->pdata[k]);
            for (guint k = 0; whole > 0 && k < node->callers->len; k++) {
                const PlEdge *edge = node->callers->pdata[k];
                const Twin *caller = &comparison->twins[edge->caller->index];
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

static double origin(const Comparison *comparison, const PlNode *node)
{
    return comparison->sign * (excess_of(comparison, node->callers) - excess_of(comparison, node->callees));
}

/* The factor by which a percentile of @node's time moved, in the direction being explained. */
static double shift(const Comparison *comparison, const PlNode *node, guint level)
{
    const Twin *twin = &comparison->twins[node->index];
    return pow(node->percentile_ns[level] / twin->old->percentile_ns[level] / comparison->speed /
                   twin->inputs,
               comparison->sign);
}

/* The less that the function asked about has moved (by @factor), the more evidence is needed below it. A mean
 * that moves without its percentiles is often just a busy machine. */
static gboolean is_credible(const Comparison *comparison, const PlNode *node, double factor)
{
    double usual = shift(comparison, node, 0), slow = shift(comparison, node, 1);
    if (factor > 1 + NOISE)
        return factor > CLEAR_FACTOR || isnan(usual) || usual > 1 + 2 * NOISE || slow > CLEAR_FACTOR ||
               node->calls < LEAST_WITNESS_CALLS;
    return node->calls >= LEAST_WITNESS_CALLS && usual > CLEAR_FACTOR;
}

/* The function in which the most began; NULL if there is none. Its own time is a difference of estimates, so
 * it counts for less where those are large beside it. */
static const PlNode *find_culprit(const Comparison *comparison, double factor)
{
    const PlNode *best = NULL;
    double most = 0;
    for (guint i = 0; i < comparison->nodes->len; i++) {
        const PlNode *node = comparison->nodes->pdata[i];
        const Twin *twin = &comparison->twins[node->index];
        if (!twin->old || (i && !twin->way) || !is_credible(comparison, node, factor))
            continue;
        double began = origin(comparison, node);
        double expected = fmax(pl_edges_flow(node->callers) - excess_of(comparison, node->callers), 0);
        double doubt = NOISE * expected + fmax(comparison->sign * twin->passed_on, 0);
        double score = twin->under * began * began / (began + doubt);
        if (twin->under * began > LEAST_SHARE * ((PlNode *)comparison->nodes->pdata[0])->total_ns &&
            began > NOISE * expected && score > most) {
            best = node;
            most = score;
        }
    }
    return best;
}

static PlStep compare_along(const Comparison *comparison, const PlEdge *edge, double change)
{
    const PlEdge *old = old_edge(comparison, edge);
    PlStep step = pl_step_along(edge), before = old ? pl_step_along(old) : (PlStep){ .ns = NAN };
    step.old_calls = before.calls;
    step.old_ns = before.ns;
    step.share = fmin(fmax(excess(comparison, edge) / change, 0), 1);
    step.is_more_often = step.calls > (1 + NOISE) * step.old_calls;
    step.is_costlier = step.ns > (1 + NOISE) * comparison->speed * step.old_ns;
    return step;
}

/* Looks for a callee whose count, and not its cost, accounts for most of what began in @culprit. */
static void find_repeated(const Comparison *comparison, const PlNode *culprit, PlExplanation *explanation)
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

static void list_unchanged(const Comparison *comparison, PlExplanation *explanation)
{
    const GArray *path = explanation->path;
    double least_ns = LEAST_SHARE * g_array_index(path, PlStep, 0).node->total_ns;
    for (guint i = 0; i < path->len; i++) {
        const PlNode *node = g_array_index(path, PlStep, i).node;
        const PlNode *next =
            i + 1 < path->len ? g_array_index(path, PlStep, i + 1).node : explanation->repeated.node;
        for (guint k = 0; k < node->callees->len && explanation->unchanged->len < MOST_UNCHANGED; k++) {
            const PlEdge *edge = node->callees->pdata[k];
            PlStep step = compare_along(comparison, edge, 1);
            if (edge->callee != next && pl_edge_flow(edge) > least_ns && step.old_ns > 0 &&
                !isnan(step.calls) && !step.is_more_often && !step.is_costlier &&
                fabs(excess(comparison, edge)) < CLEAR_FACTOR * NOISE * pl_edge_flow(edge))
                g_array_append_val(explanation->unchanged, step);
        }
    }
}

static double mean_time(const PlNode *node)
{
    return node->total_ns / MAX(node->calls - node->recursive_calls, 1);
}

static void conclude(Comparison *comparison, PlExplanation *explanation)
{
    const PlNode *asked = comparison->nodes->pdata[0];
    const Twin *twin = &comparison->twins[asked->index];
    PlStep first = { .node = asked,
                     .share = 1,
                     .calls = NAN,
                     .old_calls = NAN,
                     .ns = mean_time(asked),
                     .old_ns = mean_time(twin->old) };
    explanation->ratio = first.old_ns > 0 ? first.ns / first.old_ns : 1;
    explanation->speed = comparison->speed;
    /* It must have moved both by the clock and against the other functions. */
    double plain = explanation->ratio / twin->inputs, adjusted = plain / comparison->speed;
    gboolean is_faster = fmax(plain, adjusted) < 1 / (1 + NOISE);
    comparison->sign = is_faster ? -1 : 1;
    trace_ways(comparison);
    const PlNode *culprit =
        find_culprit(comparison, is_faster ? 1 / fmax(plain, adjusted) : fmin(plain, adjusted));
    explanation->has_changed = culprit != NULL;
    if (twin->inputs != 1)
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("By its old law, the new inputs of %s account for a factor of %.2f.",
                                        asked->name, twin->inputs));
    first.is_costlier = explanation->ratio > 1 + NOISE;
    g_array_append_val(explanation->path, first);
    if (!culprit)
        return;
    double began = origin(comparison, culprit);
    double change = comparison->sign * fmax(comparison->sign * excess_of(comparison, asked->callers), began);
    for (const PlNode *node = culprit; node != asked; node = comparison->twins[node->index].way->caller) {
        PlStep step = compare_along(comparison, comparison->twins[node->index].way, change);
        g_array_insert_val(explanation->path, 1, step);
    }
    explanation->own_share = comparison->twins[culprit->index].under * began / fabs(change);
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
    g_autofree Twin *twins = g_new(Twin, new.graph->nodes->len);
    g_autoptr(GPtrArray) nodes = pl_nodes_under(new.graph, function);
    for (guint i = 0; i < new.graph->nodes->len; i++)
        twins[i] = (Twin){ .old = pl_graph_find(old.graph, ((PlNode *)new.graph->nodes->pdata[i])->name),
                           .inputs = 1,
                           .distance = INFINITY };
    Comparison comparison = { .old = old, .new = new, .twins = twins, .nodes = nodes };
    comparison.speed = machine_speed(&comparison);
    if (!allow_for_inputs(&comparison, progress, error))
        return NULL;
    for (guint round = 0; round < SPREADING_ROUNDS; round++)
        for (guint i = nodes->len; i--;)
            twins[((PlNode *)nodes->pdata[i])->index].passed_on =
                excess_of(&comparison, ((PlNode *)nodes->pdata[i])->callees);
    explanation->is_change = TRUE;
    conclude(&comparison, explanation);
    return g_steal_pointer(&explanation);
}
