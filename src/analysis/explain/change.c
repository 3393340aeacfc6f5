/* Tells of a change between two runs: the path to where it starts, and what was passed over on the way. */
#include "analysis/explain/explain.h"
#include "analysis/explain/likely_path.h"
#include "analysis/explain/root_cause.h"

#include <math.h>

enum { MOST_UNCHANGED = 4 };

static PlStep compare_along(const PlComparison *comparison, const PlEdge *edge, double change)
{
    const PlEdge *old = pl_old_edge(comparison, edge);
    PlStep step = pl_step_along(edge), before = old ? pl_step_along(old) : (PlStep){ 0 };
    const PlNode *callee = comparison->pairs[edge->callee->index].old;
    step.old_calls = callee && callee->calls_is_lower_bound ? NAN : before.calls;
    step.old_ns = pl_old_mean_ns(comparison, edge) > 0 ? pl_old_mean_ns(comparison, edge) : NAN;
    step.ns = pl_mean_ns(edge) > 0 ? pl_mean_ns(edge) : NAN;
    step.share = fmin(fmax(pl_excess(comparison, edge) / change, 0), 1);
    step.is_more_often = step.calls > (1 + PL_RUN_NOISE) * step.old_calls;
    step.is_costlier = step.ns > (1 + PL_RUN_NOISE) * comparison->machine.speed * step.old_ns;
    return step;
}

/* Looks for a callee whose count, and not its cost, accounts for most of what began in @root_cause. */
static void find_repeated(const PlComparison *comparison, const PlNode *root_cause,
                          PlExplanation *explanation)
{
    double most = pl_own_change(comparison, root_cause) / 2;
    for (guint i = 0; i < root_cause->callees->len; i++) {
        const PlEdge *edge = root_cause->callees->pdata[i];
        PlStep step = compare_along(comparison, edge, 1);
        double each = fmax(step.old_ns * comparison->machine.speed, step.ns);
        double effect = comparison->sign * (step.calls - step.old_calls) * root_cause->calls * each;
        if (edge->callee != root_cause && effect > most) {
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
                fabs(pl_excess(comparison, edge)) < PL_CLEAR_FACTOR * PL_RUN_NOISE * pl_edge_flow(edge))
                g_array_append_val(explanation->unchanged, step);
        }
    }
}

static void note_inputs_hit(const PlComparison *comparison, const PlNode *node, PlExplanation *explanation)
{
    const PlShift *moved = &comparison->pairs[node->index].shift;
    if (moved->feature && comparison->sign > 0)
        g_ptr_array_add(
            explanation->notes,
            g_strdup_printf("%s is clearly slower only for %s in %.6g..%.6g, by a factor of up to %.1f.",
                            node->name, moved->feature, moved->low, moved->high, moved->rise));
}

static void extend_by_likely_steps(const PlComparison *comparison, PlExplanation *explanation)
{
    g_autoptr(GArray) steps = pl_find_likely_steps(comparison, explanation->path);
    PlStep step = g_array_index(explanation->path, PlStep, explanation->path->len - 1);
    if (steps->len)
        g_ptr_array_add(
            explanation->notes,
            g_strdup_printf("The change is clear down to %s. Below that, the path is only the likeliest.",
                            step.node->name));
    for (guint i = 0; i < steps->len; i++) {
        const PlLikelyStep *next = &g_array_index(steps, PlLikelyStep, i);
        double share = step.share * next->share;
        step = compare_along(comparison, next->edge, 1);
        step.share = share;
        g_array_append_val(explanation->path, step);
        explanation->own_share = share * next->own_share;
    }
}

static void conclude(PlComparison *comparison, PlExplanation *explanation)
{
    const PlNode *asked = comparison->nodes->pdata[0];
    const PlNodePair *pair = &comparison->pairs[asked->index];
    PlStep first = { .node = asked,
                     .share = 1,
                     .calls = NAN,
                     .old_calls = NAN,
                     .ns = pl_node_mean_ns(asked),
                     .old_ns = pl_node_mean_ns(pair->old) };
    explanation->ratio = first.old_ns > 0 ? first.ns / first.old_ns : 1;
    explanation->speed = comparison->machine.speed;
    /* It must have moved by the clock, against the other functions, and against the reference loop. */
    double by_clock = explanation->ratio / pair->inputs,
           core = comparison->new.graph->reference_loop / comparison->old.graph->reference_loop;
    double least = by_clock / fmax(fmax(comparison->machine.speed, core), 1),
           most = by_clock / fmin(fmin(comparison->machine.speed, core), 1);
    PlFactors rise = { least, least }, fall = { 1 / most, 1 / most };
    if (pair->shift.is_known) {
        rise = (PlFactors){ 1 + pair->shift.excess_ns / pair->shift.expected_ns, pair->shift.rise };
        fall = (PlFactors){ 1 / rise.overall, pair->shift.fall };
    }
    const PlNode *root_cause = pl_find_root_cause(comparison, 1, rise);
    if (!root_cause && fall.peak > (comparison->machine.is_contended ? PL_CLEAR_FACTOR : 1 + PL_RUN_NOISE))
        root_cause = pl_find_root_cause(comparison, -1, fall);
    explanation->has_changed = root_cause != NULL;
    if (fabs(log(pair->inputs)) > (pair->shift.is_known ? log(PL_CLEAR_FACTOR) : 0))
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("By its old law, the new inputs of %s account for a factor of %.2f.",
                                        asked->name, pair->inputs));
    if (comparison->machine.is_contended)
        g_ptr_array_add(
            explanation->notes,
            g_strdup(
                "The machine was busy, so only a large change can be told from waiting for a processor."));
    first.is_costlier = explanation->ratio > 1 + PL_RUN_NOISE;
    g_array_append_val(explanation->path, first);
    if (!root_cause)
        return;
    note_inputs_hit(comparison, asked, explanation);
    if (root_cause != asked)
        note_inputs_hit(comparison, root_cause, explanation);
    double began = pl_own_change(comparison, root_cause);
    double change =
        comparison->sign * fmax(comparison->sign * pl_excess_of(comparison, asked->callers), began);
    g_autoptr(GPtrArray) path_up = g_ptr_array_new();
    for (const PlNode *node = root_cause; node != asked;
         node = comparison->pairs[node->index].best_arc->caller)
        g_ptr_array_add(path_up, (gpointer)comparison->pairs[node->index].best_arc);
    for (guint i = path_up->len; i--;) {
        PlStep step = compare_along(comparison, path_up->pdata[i], change);
        g_array_append_val(explanation->path, step);
    }
    explanation->own_share = comparison->pairs[root_cause->index].under * began / fabs(change);
    if (root_cause->calls_is_lower_bound != comparison->pairs[root_cause->index].old->calls_is_lower_bound)
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("In one run, %s was timed only until its probe was retired; confirm "
                                        "this with `record --exact-counts`.",
                                        root_cause->name));
    find_repeated(comparison, root_cause, explanation);
    if (!explanation->repeated.node)
        extend_by_likely_steps(comparison, explanation);
    list_unchanged(comparison, explanation);
    if (!explanation->repeated.node)
        pl_explanation_note_limits(explanation);
}

PlExplanation *pl_explain_change(PlProfiled old, PlProfiled new, PlNode *function,
                                 void (*progress)(guint, guint), GError **error)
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
