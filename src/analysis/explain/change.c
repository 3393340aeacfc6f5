#include "analysis/explain/change.h"

#include "analysis/excess/inputs.h"
#include "analysis/excess/of_profile.h"
#include "analysis/excess/trail.h"
#include "analysis/infer/infer.h"

#include <math.h>

enum { MOST_UNCHANGED = 4 };
/* What has less than this share of the cost of the function asked about is ignored. */
static const double LEAST_SHARE = 0.03;
/* A cost or a count that moves by less is not said to have moved. */
static const double LEAST_FACTOR = 1.15;

static PlStep compare_step(const PlComparison *comparison, const PlFunctionTotal *function,
                           const PlArcTotal *arc)
{
    const PlFunctionTotal *old = pl_excess_at(comparison, function->index)->old;
    const PlArcTotal *old_arc = arc ? pl_old_arc(comparison, arc) : NULL;
    PlStep step = pl_step_to(function, arc);
    if (old_arc || (old && !arc)) {
        PlStep before = pl_step_to(old, old_arc);
        step.old_calls = before.calls;
        step.old_each = before.each;
        step.old_total = before.total;
        pl_step_clear(&before);
    } else if (!old || old->is_counted) {
        step.old_calls = 0;
    }
    return step;
}

static void list_unchanged(const PlComparison *comparison, const PlTrail *trail, PlExplanation *explanation)
{
    double least = LEAST_SHARE * g_array_index(explanation->path, PlStep, 0).total;
    for (guint i = 0; i < trail->arcs->len; i++) {
        const PlArcTotal *taken = trail->arcs->pdata[i];
        for (guint k = 0; k < taken->caller->callees->len && explanation->unchanged->len < MOST_UNCHANGED;
             k++) {
            const PlArcTotal *arc = taken->caller->callees->pdata[k];
            if (arc == taken || arc->total.value < fmax(least, taken->total.value / 2) ||
                fabs(pl_arc_excess(comparison, arc)) > (LEAST_FACTOR - 1) * arc->total.value)
                continue;
            PlStep step = compare_step(comparison, arc->callee, arc);
            g_array_append_val(explanation->unchanged, step);
        }
    }
}

static void mark_rises(PlStep *step, double speed)
{
    step->is_more_often = step->calls > LEAST_FACTOR * step->old_calls;
    step->is_costlier = step->each > LEAST_FACTOR * speed * step->old_each;
}

static PlStep *step_at(PlExplanation *explanation, guint index)
{
    guint length = explanation->path->len;
    return index < length    ? &g_array_index(explanation->path, PlStep, index)
           : index == length ? &explanation->repeated
                             : &g_array_index(explanation->unchanged, PlStep, index - length - 1);
}

static void conclude(PlExplanation *explanation, const PlComparison *comparison)
{
    const PlStep *first = step_at(explanation, 0);
    double ratio = isnan(first->each / first->old_each) ? first->total / first->old_total
                                                        : first->each / first->old_each;
    explanation->ratio = isfinite(ratio) ? ratio : 1;
    explanation->speed = comparison->machine.speed;
    const PlFunctionExcess *function = pl_excess_named(comparison, first->function);
    explanation->excess = function->total;
    for (guint i = 0; i <= explanation->path->len; i++)
        mark_rises(step_at(explanation, i), comparison->machine.speed);
}

PlExplanation *pl_explain_rise(const PlComparison *comparison, const PlFunctionTotal *function,
                               double critical)
{
    PlExplanation *explanation = pl_explanation_new(comparison->new->descriptor.unit);
    g_auto(PlTrail) trail = pl_follow_excess(comparison, function, critical);
    explanation->is_change = TRUE;
    explanation->has_changed = trail.excess > 0;
    for (guint i = 0; i <= trail.arcs->len; i++) {
        const PlArcTotal *arc = i ? trail.arcs->pdata[i - 1] : NULL;
        PlStep step = compare_step(comparison, arc ? arc->callee : function, arc);
        step.share = arc ? CLAMP(pl_arc_excess(comparison, arc) / trail.excess, 0, 1) : 1;
        g_array_append_val(explanation->path, step);
    }
    if (trail.repeated)
        explanation->repeated = compare_step(comparison, trail.repeated->callee, trail.repeated);
    explanation->own_share = explanation->has_changed ? CLAMP(trail.own / trail.excess, 0, 1) : 0;
    const PlArcTotal *last = trail.arcs->len ? trail.arcs->pdata[trail.arcs->len - 1] : NULL;
    const PlFunctionTotal *end = !last ? function : last->callee->is_library ? last->caller : last->callee;
    const PlFunctionExcess *pair = pl_excess_at(comparison, end->index);
    if (last && pair->old && end->calls && isnan(pair->more_calls))
        g_ptr_array_add(explanation->notes,
                        g_strdup_printf("The calls of %s were too many to count, so a caller may be making "
                                        "more of them; `record --exact-counts` tells.",
                                        end->name));
    list_unchanged(comparison, &trail, explanation);
    conclude(explanation, comparison);
    return explanation;
}

static void swap(double *a, double *b)
{
    double first = *a;
    *a = *b;
    *b = first;
}

/* A fall is a rise from the new run to the old. */
static void reverse(PlExplanation *explanation, const PlComparison *forwards)
{
    for (guint i = 0; i <= explanation->path->len + explanation->unchanged->len; i++) {
        PlStep *step = step_at(explanation, i);
        swap(&step->calls, &step->old_calls);
        swap(&step->each, &step->old_each);
        swap(&step->total, &step->old_total);
    }
    conclude(explanation, forwards);
}

/* A function that still follows its old law has not changed, whatever its new inputs cost. */
static gboolean find_input_factors(GHashTable *factors, PlProfiled old, PlProfiled new,
                                   const PlTotals *totals, GError **error)
{
    for (guint i = 0; i < old.graph->nodes->len; i++) {
        const PlNode *before = old.graph->nodes->pdata[i], *now = pl_graph_find(new.graph, before->name);
        if (!now || !pl_node_has_features(before) || !pl_node_has_features(now) ||
            fmax(before->total_ns / old.graph->total_ns, now->total_ns / new.graph->total_ns) < LEAST_SHARE)
            continue;
        g_autoptr(PlCalls) old_calls = pl_profile_calls(old.profile, before->stored, NULL, error);
        g_autoptr(PlCalls) new_calls =
            old_calls ? pl_profile_calls(new.profile, now->stored, NULL, error) : NULL;
        if (!new_calls)
            return FALSE;
        const PlColumn *costs = pl_column_find(old_calls->metrics, totals->metric);
        g_autoptr(PlLaw) law = costs ? pl_infer_law(old_calls, costs) : NULL;
        if (law)
            pl_input_factors_add(factors, law, old_calls, totals, new_calls);
    }
    return TRUE;
}

static PlExplanation *explain_either_way(const PlTotals *old, const PlTotals *new, const char *function,
                                         GHashTable *factors)
{
    g_autoptr(PlComparison) forwards = pl_compare(old, new, (PlCompareOptions){ .input_factors = factors });
    g_autoptr(PlExplanation) rise = pl_explain_rise(forwards, pl_totals_find(new, function), PL_CLEAR_SCORE);
    GHashTableIter each;
    g_hash_table_iter_init(&each, factors);
    for (double *factor; g_hash_table_iter_next(&each, NULL, (gpointer *)&factor);)
        *factor = 1 / *factor;
    g_autoptr(PlComparison) backwards = pl_compare(new, old, (PlCompareOptions){ .input_factors = factors });
    g_autoptr(PlExplanation) fall = pl_explain_rise(backwards, pl_totals_find(old, function), PL_CLEAR_SCORE);
    if (!fall->has_changed || (rise->has_changed && rise->excess.value >= 0))
        return g_steal_pointer(&rise);
    reverse(fall, forwards);
    return g_steal_pointer(&fall);
}

PlExplanation *pl_explain_change(PlProfiled old, PlProfiled new, PlNode *function, const char *metric,
                                 void (*progress)(guint, guint), GError **error)
{
    g_autoptr(PlTotals) before = pl_totals_of_profile(old.profile, metric, error);
    g_autoptr(PlTotals) now = before ? pl_totals_of_profile(new.profile, metric, error) : NULL;
    g_autoptr(GHashTable) factors = pl_input_factors_new();
    gboolean is_other_job = now && pl_totals_other_input(before, now);
    if (!now || (is_other_job && !find_input_factors(factors, old, new, before, error)))
        return NULL;
    g_autoptr(PlExplanation) explanation = explain_either_way(before, now, function->name, factors);
    if (is_other_job)
        g_ptr_array_add(explanation->notes, g_strdup("The runs had other inputs, so each function is held to "
                                                     "its old law, for as many calls as it now has."));
    if (before->is_disturbed || now->is_disturbed)
        g_ptr_array_add(
            explanation->notes,
            g_strdup(
                "The machine was busy, so only a large change can be told from waiting for a processor."));
    return now->descriptor.quantity != PL_QUANTITY_WALL_TIME ||
                   pl_find_growing(explanation->growing, new, function, progress, error)
               ? g_steal_pointer(&explanation)
               : NULL;
}
