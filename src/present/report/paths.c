#include "present/report/paths.h"

#include "analysis/explain/change.h"
#include "analysis/explain/explain.h"
#include "base/json.h"
#include "present/terminal/explain.h"

#include <math.h>

/* Each path takes a pass over the calls of all that its function leads to. */
enum { MOST_PATHS = 40 };

json_t *pl_html_path(const PlExplanation *explanation)
{
    json_t *steps = json_array(), *notes = pl_texts_json(explanation->notes);
    for (guint i = 0; i < explanation->path->len; i++) {
        const PlStep *step = &g_array_index(explanation->path, PlStep, i);
        g_autofree char *words = pl_step_text(explanation, i);
        json_array_append_new(steps,
                              json_pack("{so so* so}", "function", pl_text_json(step->function), "location",
                                        pl_text_json(step->location ? step->location : step->called_at),
                                        "words", pl_text_json(words)));
    }
    g_autofree char *conclusion = pl_conclusion_text(explanation);
    return json_pack("{sb so so so}", "is_change", explanation->is_change, "steps", steps, "conclusion",
                     pl_text_json(conclusion), "notes", notes);
}

static GHashTable *names_with_changed_time(const PlCheck *check)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < check->verdicts->len; i++) {
        const PlVerdict *verdict = check->verdicts->pdata[i];
        const PlLaw *old = verdict->contract->law;
        const PlComparison *comparison =
            verdict->is_covered ? pl_comparison_of(check->comparisons, old->metric) : NULL;
        const PlFunctionExcess *excess = comparison ? pl_excess_named(comparison, old->function) : NULL;
        if ((verdict->status == PL_STATUS_BROKEN || verdict->status == PL_STATUS_IMPROVED ||
             (excess && fabs(pl_excess_score(excess->total)) > PL_CLEAR_SCORE)) &&
            old->descriptor.quantity == PL_QUANTITY_WALL_TIME)
            g_hash_table_add(names, old->function);
    }
    return names;
}

/* Without an old profile, a path shows where the cost lies now. */
gboolean pl_html_add_paths(json_t *data, const PlReport *report, GError **error)
{
    json_t *paths = json_array();
    json_object_set_new(data, "paths", paths);
    if (!report->baseline || !report->profiles->len)
        return TRUE;
    PlProfile *before = report->baseline->profile, *now = report->profiles->pdata[0];
    g_autoptr(PlGraph) old = before ? pl_graph_of_profile(before, NULL, error) : NULL;
    g_autoptr(PlGraph) new = old || !before ? pl_graph_of_profile(now, NULL, error) : NULL;
    if (!new)
        return FALSE;
    g_autoptr(GHashTable) changed = names_with_changed_time(report->baseline->check);
    const GPtrArray *contracts = report->version.contracts;
    for (guint i = 0; i < contracts->len && json_array_size(paths) < MOST_PATHS; i++) {
        const PlLaw *law = ((const PlContract *)contracts->pdata[i])->law;
        PlNode *node = pl_graph_find(new, law->function);
        if (!node || !node->is_probed || law->descriptor.quantity != PL_QUANTITY_WALL_TIME ||
            !g_hash_table_contains(changed, law->function))
            continue;
        g_autoptr(PlExplanation) explanation =
            old && pl_graph_find(old, law->function) && pl_graph_find(old, law->function)->is_probed
                ? pl_explain_change((PlProfiled){ before, old }, (PlProfiled){ now, new }, node, law->metric,
                                    NULL, error)
                : pl_explain((PlProfiled){ now, new }, node, law->metric, NULL, error);
        if (!explanation)
            return FALSE;
        /* A function's own code takes in its callees if those were not probed. */
        if (explanation->path->len > 1 || explanation->repeated.function ||
            pl_profile_is_of_whole_program(now))
            json_array_append_new(paths, pl_html_path(explanation));
    }
    return TRUE;
}
