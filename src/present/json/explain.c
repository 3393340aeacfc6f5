#include "present/json/explain.h"

#include "base/json.h"
#include "data/law/json.h"
#include "data/law/text.h"
#include "present/json/excess.h"

/* json_real() gives NULL for a figure that is not known, and "o*" then leaves the key out. */
static json_t *step_json(const PlStep *step, const PlExplanation *explanation)
{
    gboolean is_time = g_str_equal(explanation->unit, "ns");
    g_autofree char *term = step->term ? pl_shape_text(step->term) : NULL;
    json_t *json =
        json_pack("{ss ss* ss* sb so* so* so* so* sb sb ss*}", "function", step->function, "location",
                  step->location, "called_at", step->called_at, "library", step->is_library, "share",
                  json_real(step->share), "calls", json_real(step->calls), is_time ? "mean_ns" : "mean",
                  json_real(step->each), "total", json_real(step->total), "called_more_often",
                  step->is_more_often, "costs_more_per_call", step->is_costlier, "term", term);
    if (explanation->is_change)
        json_object_update_new(json,
                               json_pack("{so* so* so*}", "old_calls", json_real(step->old_calls),
                                         is_time ? "old_mean_ns" : "old_mean", json_real(step->old_each),
                                         "old_total", json_real(step->old_total)));
    if (step->term)
        json_object_set_new(json, "law", pl_law_json(step->law));
    if (step->calls_law)
        json_object_set_new(json, "calls_law", pl_law_json(step->calls_law));
    if (step->each_law)
        json_object_set_new(json, "each_call_law", pl_law_json(step->each_law));
    return json;
}

static json_t *steps_json(const GArray *steps, const PlExplanation *explanation)
{
    json_t *array = json_array();
    for (guint i = 0; i < steps->len; i++)
        json_array_append_new(array, step_json(&g_array_index(steps, PlStep, i), explanation));
    return array;
}

static json_t *growth_json(const PlGrowingFunction *growth)
{
    g_autofree char *term = pl_shape_text(growth->term);
    return json_pack("{ss ss* ss so* so* so* so* so*}", "function", growth->node->name, "location",
                     growth->node->location, "term", term, "total_ns", json_real(growth->node->total_ns),
                     "largest_ns", json_real(growth->largest_ns), "tenfold_ns", json_real(growth->tenfold_ns),
                     "tenfold_low_ns", json_real(growth->tenfold_range.low), "tenfold_high_ns",
                     json_real(growth->tenfold_range.high));
}

json_t *pl_explanation_json(const PlExplanation *explanation)
{
    json_t *path = json_array(), *growing = json_array(), *notes = pl_texts_json(explanation->notes);
    for (guint i = 0; i < explanation->path->len; i++)
        json_array_append_new(path, json_string(g_array_index(explanation->path, PlStep, i).function));
    for (guint i = 0; i < explanation->growing->len; i++)
        json_array_append_new(growing,
                              growth_json(&g_array_index(explanation->growing, PlGrowingFunction, i)));
    json_t *json =
        json_pack("{so so so* so so}", "path", path, "steps", steps_json(explanation->path, explanation),
                  "own_share", json_real(explanation->own_share), "growing", growing, "notes", notes);
    if (explanation->is_change)
        json_object_update_new(
            json,
            json_pack("{sb so so* so* so* so}", "has_changed", explanation->has_changed, "excess",
                      pl_excess_json(explanation->excess), "ratio", json_real(explanation->ratio),
                      "machine_ratio", json_real(explanation->speed), "repeated",
                      explanation->repeated.function ? step_json(&explanation->repeated, explanation) : NULL,
                      "unchanged", steps_json(explanation->unchanged, explanation)));
    return json;
}
