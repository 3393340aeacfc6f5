#include "analysis/explain/explanation.h"

#include <math.h>

void pl_step_clear(PlStep *step)
{
    g_free(step->function);
    g_free(step->location);
    g_free(step->called_at);
    pl_law_free(step->calls_law);
    pl_law_free(step->each_law);
}

static GArray *steps_new(void)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(PlStep));
    g_array_set_clear_func(steps, (GDestroyNotify)pl_step_clear);
    return steps;
}

PlExplanation *pl_explanation_new(const char *unit)
{
    PlExplanation explanation = { .unit = unit,
                                  .path = steps_new(),
                                  .unchanged = steps_new(),
                                  .growing = g_array_new(FALSE, FALSE, sizeof(PlGrowingFunction)),
                                  .notes = g_ptr_array_new_with_free_func(g_free) };
    return g_memdup2(&explanation, sizeof explanation);
}

void pl_explanation_free(PlExplanation *explanation)
{
    if (!explanation)
        return;
    pl_step_clear(&explanation->repeated);
    g_array_unref(explanation->path);
    g_array_unref(explanation->unchanged);
    g_array_unref(explanation->growing);
    g_ptr_array_unref(explanation->notes);
    g_free(explanation);
}

PlStep pl_step_to(const PlFunctionTotal *function, const PlArcTotal *arc)
{
    double total = arc ? arc->total.value : function->total.value, calls = arc ? arc->calls : function->calls;
    gboolean is_counted = function->is_counted && calls > 0;
    return (PlStep){ .function = g_strdup(function->name),
                     .location = g_strdup(function->location),
                     .called_at = arc ? g_strdup(arc->line) : NULL,
                     .is_library = function->is_library,
                     .share = 1,
                     .calls = is_counted && arc && arc->caller->is_counted && arc->caller->calls > 0
                                  ? calls / arc->caller->calls
                                  : NAN,
                     .each = is_counted && total > 0 ? total / calls : NAN,
                     .total = total,
                     .old_calls = NAN,
                     .old_each = NAN };
}
