/* Finds where a change between two runs starts: in the function that takes in the most excess that it does
 * not pass on. */
#include "explain/excess.h"

#include <math.h>

enum {
    MOST_UNCHANGED = 4,
    LEAST_WITNESSES = 8,
    UNMOVED_DOUBT = 4, /* against a function whose mean rose on a busy machine, but not its median */
};
/* Runs of one program differ by this share of a function's time. */
static const double NOISE = 0.1;
/* A culprit holds at least this share of a change that is certain. */
static const double LEAST_PART = 0.2;
/* On a busy machine, neighbours on the same core move even medians by up to this factor. */
static const double CROWDED_FACTOR = 1.5;

/* How far the function asked about has moved: in all, and for the inputs that were hit hardest. */
typedef struct {
    double overall, peak;
} Factors;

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

/* A callee that moved the other way is more often noise than a sign that still more began here. */
static double origin(const PlComparison *comparison, const PlNode *node)
{
    double began = comparison->sign * pl_excess_of(comparison, node->callers);
    for (guint i = 0; i < node->callees->len; i++)
        began -= fmax(comparison->sign * pl_excess(comparison, node->callees->pdata[i]), 0);
    return began;
}

/* The factor by which a percentile of @node's time moved, in the direction being explained. */
static double shift(const PlComparison *comparison, const PlNode *node, guint level)
{
    const PlTwin *twin = &comparison->twins[node->index];
    double now = node->percentile_ns[level],
           then = twin->old->percentile_ns[level] * comparison->machine.speed * twin->inputs;
    return comparison->sign > 0 ? (now - PL_JITTER_NS) / then : (then - PL_JITTER_NS) / now;
}

/* A probe that was retired timed only the start of its run, so a function that kept both must agree. */
static gboolean is_confirmed(const PlComparison *comparison, const PlNode *node)
{
    const PlTwin *twin = &comparison->twins[node->index];
    if (twin->old && !node->calls_is_lower_bound && !twin->old->calls_is_lower_bound)
        return (comparison->sign > 0 ? twin->shift.rise : twin->shift.fall) > 1;
    return twin->way && is_confirmed(comparison, twin->way->caller);
}

/* The less that the function asked about has moved (by @factors), the more evidence is needed below it. A
 * mean that moves without its percentiles is often just a busy machine. */
static gboolean is_credible(const PlComparison *comparison, const PlNode *node, Factors factors)
{
    const PlShift *moved = &comparison->twins[node->index].shift;
    double factor = moved->is_known ? factors.peak : factors.overall;
    double usual = shift(comparison, node, 0), slow = shift(comparison, node, 1);
    if (moved->is_known) {
        double own = comparison->sign > 0 ? moved->rise : moved->fall;
        return factor > 1 + NOISE ? own > 1
                                  : own > PL_CLEAR_FACTOR && fmax(usual, slow) > CROWDED_FACTOR &&
                                        is_confirmed(comparison, node);
    }
    const PlNode *old = comparison->twins[node->index].old;
    gboolean has_many = fmin(node->witnesses, old->witnesses) >= LEAST_WITNESSES;
    gboolean is_clear = factor > PL_CLEAR_FACTOR || (has_many && usual > PL_CLEAR_FACTOR);
    if (is_clear || factor <= 1 + NOISE)
        return is_clear;
    /* Waiting for a processor hardly touches the median of short calls, but adds to every long one. */
    if (comparison->machine.is_crowded)
        return has_many && usual > CROWDED_FACTOR &&
               fmax(node->percentile_ns[0], old->percentile_ns[0]) < PL_SHORT_CALL_NS;
    return !has_many || usual > 1 + 2 * NOISE || slow > PL_CLEAR_FACTOR;
}

/* The function in which the most began; NULL if there is none. Its own time is a difference of estimates, so
 * it counts for less where those are large beside it. */
static const PlNode *find_culprit(PlComparison *comparison, int sign, Factors factors)
{
    comparison->sign = sign;
    trace_ways(comparison);
    const PlNode *best = NULL, *asked = comparison->nodes->pdata[0];
    /* A change for some inputs only may be little of the whole time. */
    double sure_change =
        sign * comparison->twins[asked->index].shift.excess_ns * (asked->calls - asked->recursive_calls);
    double most = 0, least = sure_change > 0
                                 ? fmin(LEAST_PART * sure_change, PL_LEAST_SHARE * asked->total_ns)
                                 : PL_LEAST_SHARE * asked->total_ns;
    for (guint i = 0; i < comparison->nodes->len; i++) {
        const PlNode *node = comparison->nodes->pdata[i];
        const PlTwin *twin = &comparison->twins[node->index];
        if (!twin->old || (i && !twin->way) || !is_credible(comparison, node, factors))
            continue;
        double began = origin(comparison, node);
        double noise =
            twin->shift.is_known
                ? 0
                : NOISE * fmax(pl_edges_flow(node->callers) - pl_excess_of(comparison, node->callers), 0);
        double doubt = noise + fmax(comparison->sign * twin->passed_on, 0);
        if (!twin->shift.is_known && comparison->machine.is_crowded &&
            node->calls >= PL_LEAST_WITNESS_CALLS && shift(comparison, node, 0) < CROWDED_FACTOR)
            doubt += UNMOVED_DOUBT * began;
        /* A mean of a few calls that stand for many is often just their cold caches. */
        if (!twin->shift.is_known && node->stored && node->stored->measured < node->calls)
            doubt += began * LEAST_WITNESSES / fmax(node->witnesses, 1);
        double score = twin->under * began * began / (began + doubt);
        if (twin->under * began > least && began > noise && score > most) {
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
    step.is_costlier = step.ns > (1 + NOISE) * comparison->machine.speed * step.old_ns;
    return step;
}

/* Looks for a callee whose count, and not its cost, accounts for most of what began in @culprit. */
static void find_repeated(const PlComparison *comparison, const PlNode *culprit, PlExplanation *explanation)
{
    double most = origin(comparison, culprit) / 2;
    for (guint i = 0; i < culprit->callees->len; i++) {
        const PlEdge *edge = culprit->callees->pdata[i];
        PlStep step = compare_along(comparison, edge, 1);
        double each = step.old_ns > 0 ? step.old_ns * comparison->machine.speed : step.ns;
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
                fabs(pl_excess(comparison, edge)) < PL_CLEAR_FACTOR * NOISE * pl_edge_flow(edge))
                g_array_append_val(explanation->unchanged, step);
        }
    }
}

static void note_inputs_hit(const PlComparison *comparison, const PlNode *node, PlExplanation *explanation)
{
    const PlShift *moved = &comparison->twins[node->index].shift;
    if (moved->feature && comparison->sign > 0)
        g_ptr_array_add(
            explanation->notes,
            g_strdup_printf("%s is clearly slower only for %s in %.6g..%.6g, by a factor of up to %.1f.",
                            node->name, moved->feature, moved->low, moved->high, moved->rise));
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
    explanation->speed = comparison->machine.speed;
    /* It must have moved by the clock, against the other functions, and against the yardstick. */
    double plain = explanation->ratio / twin->inputs,
           core = comparison->new.graph->yardstick / comparison->old.graph->yardstick;
    double least = plain / fmax(fmax(comparison->machine.speed, core), 1),
           most = plain / fmin(fmin(comparison->machine.speed, core), 1);
    Factors rise = { least, least }, fall = { 1 / most, 1 / most };
    if (twin->shift.is_known) {
        rise = (Factors){ 1 + twin->shift.excess_ns / twin->shift.expected_ns, twin->shift.rise };
        fall = (Factors){ 1 / rise.overall, twin->shift.fall };
    }
    const PlNode *culprit = find_culprit(comparison, 1, rise);
    if (!culprit && fall.peak > (comparison->machine.is_crowded ? PL_CLEAR_FACTOR : 1 + NOISE))
        culprit = find_culprit(comparison, -1, fall);
    explanation->has_changed = culprit != NULL;
    if (fabs(log(twin->inputs)) > (twin->shift.is_known ? log(PL_CLEAR_FACTOR) : 0))
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("By its old law, the new inputs of %s account for a factor of %.2f.",
                                        asked->name, twin->inputs));
    if (comparison->machine.is_crowded)
        g_ptr_array_add(
            explanation->notes,
            g_strdup(
                "The machine was busy, so only a large change can be told from waiting for a processor."));
    first.is_costlier = explanation->ratio > 1 + NOISE;
    g_array_append_val(explanation->path, first);
    if (!culprit)
        return;
    note_inputs_hit(comparison, asked, explanation);
    if (culprit != asked)
        note_inputs_hit(comparison, culprit, explanation);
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
