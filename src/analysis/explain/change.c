/* Tells of a change between two runs: the path to where it starts, and what was passed over on the way. */
#include "analysis/explain/root_cause.h"
#include "analysis/explain/likely_path.h"

#include <math.h>

enum { MOST_UNCHANGED = 4 };

static PlStep compare_along(const PlComparison *comparison, const PlEdge *edge, double change)
{
    const PlEdge *old = pl_old_edge(comparison, edge);
    PlStep step = pl_step_along(edge), before = old ? pl_step_along(old) : (PlStep){ 0 };
    const PlNode *callee = comparison->twins[edge->callee->index].old;
    step.old_calls = callee && callee->calls_is_lower_bound ? NAN : before.calls;
    step.old_ns = pl_old_mean_ns(comparison, edge) > 0 ? pl_old_mean_ns(comparison, edge) : NAN;
    step.ns = pl_mean_ns(edge) > 0 ? pl_mean_ns(edge) : NAN;
    step.share = fmin(fmax(pl_excess(comparison, edge) / change, 0), 1);
    step.is_more_often = step.calls > (1 + PL_RUN_NOISE) * step.old_calls;
    step.is_costlier = step.ns > (1 + PL_RUN_NOISE) * comparison->machine.speed * step.old_ns;
    return step;
}

/* Looks for a callee whose count, and not its cost, accounts for most of what began in @culprit. */
static void find_repeated(const PlComparison *comparison, const PlNode *culprit, PlExplanation *explanation)
{
    double most = pl_origin(comparison, culprit) / 2;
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
                fabs(pl_excess(comparison, edge)) < PL_CLEAR_FACTOR * PL_RUN_NOISE * pl_edge_flow(edge))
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

static void go_onward(const PlComparison *comparison, PlExplanation *explanation)
{
    g_autoptr(GArray) steps = pl_follow_onward(comparison, explanation->path);
    PlStep step = g_array_index(explanation->path, PlStep, explanation->path->len - 1);
    if (steps->len)
        g_ptr_array_add(
            explanation->notes,
            g_strdup_printf("The change is clear down to %s. Below that, the path is only the likeliest.",
                            step.node->name));
    for (guint i = 0; i < steps->len; i++) {
        const PlOnward *onward = &g_array_index(steps, PlOnward, i);
        double share = step.share * onward->share;
        step = compare_along(comparison, onward->edge, 1);
        step.share = share;
        g_array_append_val(explanation->path, step);
        explanation->own_share = share * onward->own_share;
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
    explanation->speed = comparison->machine.speed;
    /* It must have moved by the clock, against the other functions, and against the reference loop. */
    double plain = explanation->ratio / twin->inputs,
           core = comparison->new.graph->reference_loop / comparison->old.graph->reference_loop;
    double least = plain / fmax(fmax(comparison->machine.speed, core), 1),
           most = plain / fmin(fmin(comparison->machine.speed, core), 1);
    PlFactors rise = { least, least }, fall = { 1 / most, 1 / most };
    if (twin->shift.is_known) {
        rise = (PlFactors){ 1 + twin->shift.excess_ns / twin->shift.expected_ns, twin->shift.rise };
        fall = (PlFactors){ 1 / rise.overall, twin->shift.fall };
    }
    const PlNode *culprit = pl_find_culprit(comparison, 1, rise);
    if (!culprit && fall.peak > (comparison->machine.is_crowded ? PL_CLEAR_FACTOR : 1 + PL_RUN_NOISE))
        culprit = pl_find_culprit(comparison, -1, fall);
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
    first.is_costlier = explanation->ratio > 1 + PL_RUN_NOISE;
    g_array_append_val(explanation->path, first);
    if (!culprit)
        return;
    note_inputs_hit(comparison, asked, explanation);
    if (culprit != asked)
        note_inputs_hit(comparison, culprit, explanation);
    double began = pl_origin(comparison, culprit);
    double change =
        comparison->sign * fmax(comparison->sign * pl_excess_of(comparison, asked->callers), began);
    g_autoptr(GPtrArray) way_up = g_ptr_array_new();
    for (const PlNode *node = culprit; node != asked; node = comparison->twins[node->index].way->caller)
        g_ptr_array_add(way_up, (gpointer)comparison->twins[node->index].way);
    for (guint i = way_up->len; i--;) {
        PlStep step = compare_along(comparison, way_up->pdata[i], change);
        g_array_append_val(explanation->path, step);
    }
    explanation->own_share = comparison->twins[culprit->index].under * began / fabs(change);
    if (culprit->calls_is_lower_bound != comparison->twins[culprit->index].old->calls_is_lower_bound)
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("In one run, %s was timed only until its probe was retired; confirm "
                                        "this with `record --exact-counts`.",
                                        culprit->name));
    find_repeated(comparison, culprit, explanation);
    if (!explanation->repeated.node)
        go_onward(comparison, explanation);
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
