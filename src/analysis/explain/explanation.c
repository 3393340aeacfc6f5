#include "analysis/explain/explanation.h"

#include <math.h>

static void step_clear(gpointer data)
{
    PlStep *step = data;
    pl_law_free(step->calls_law);
    pl_law_free(step->each_law);
}

PlExplanation *pl_explanation_new(PlProfiled run, PlNode *function, void (*progress)(guint, guint),
                                  GError **error)
{
    g_autoptr(PlExplanation) explanation = g_new0(PlExplanation, 1);
    explanation->path = g_array_new(FALSE, FALSE, sizeof(PlStep));
    g_array_set_clear_func(explanation->path, step_clear);
    explanation->unchanged = g_array_new(FALSE, FALSE, sizeof(PlStep));
    explanation->growing = g_array_new(FALSE, FALSE, sizeof(PlGrowingFunction));
    explanation->notes = g_ptr_array_new_with_free_func(g_free);
    return pl_find_growing(explanation->growing, run, function, progress, error)
               ? g_steal_pointer(&explanation)
               : NULL;
}

void pl_explanation_free(PlExplanation *explanation)
{
    if (!explanation)
        return;
    g_array_unref(explanation->path);
    g_array_unref(explanation->unchanged);
    g_array_unref(explanation->growing);
    g_ptr_array_unref(explanation->notes);
    g_free(explanation);
}

PlStep pl_step_along(const PlEdge *edge)
{
    gboolean is_counted = !edge->caller->calls_is_lower_bound && !edge->callee->calls_is_lower_bound;
    return (PlStep){ .node = edge->callee,
                     .edge = edge,
                     .calls =
                         is_counted && edge->caller->calls ? (double)edge->calls / edge->caller->calls : NAN,
                     .ns = edge->mean_ns ? edge->mean_ns : NAN };
}

void pl_explanation_note_limits(PlExplanation *explanation)
{
    const PlNode *node = g_array_index(explanation->path, PlStep, explanation->path->len - 1).node;
    for (guint i = 0; i < node->callees->len; i++) {
        const PlNode *callee = ((PlEdge *)node->callees->pdata[i])->callee;
        if (!callee->calls_is_lower_bound)
            continue;
        g_ptr_array_add(
            explanation->notes,
            g_strdup_printf("The own time of %s includes tiny callees whose probes were retired, such "
                            "as %s; `record --exact-counts` keeps them apart.",
                            node->name, callee->name));
        return;
    }
}
