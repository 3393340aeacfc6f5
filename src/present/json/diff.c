#include "present/json/diff.h"

#include "base/json.h"
#include "data/law/file_text.h"
#include "data/law/json.h"
#include "present/json/excess.h"

enum { JSON_VERSION = 1 };

static json_t *part_json(const PlDiffPart *part)
{
    return json_pack("{si si so* so* so* so* so* so*}", "old_case", part->old_case, "new_case",
                     part->new_case, "ratio", json_real(part->ratio), "min_ratio", json_real(part->least),
                     "max_ratio", json_real(part->greatest), "feature", pl_text_json(part->feature), "min_at",
                     pl_number_json(part->least_at), "max_at", pl_number_json(part->greatest_at));
}

static json_t *crossing_json(const PlCrossing *crossing)
{
    return json_pack("{si so so* ss sb}", "part", (int)crossing->part, "feature",
                     pl_text_json(crossing->feature), "at", json_real(crossing->at), "faster_above",
                     crossing->new_wins_above ? "new" : "old", "outside", crossing->outside);
}

static json_t *contract_law_json(const PlContract *contract)
{
    return contract && contract->kind == PL_CONTRACT_LAW ? pl_law_json(contract->law) : NULL;
}

static json_t *law_diff_json(const PlLawDiff *diff)
{
    json_t *parts = json_array(), *crossings = json_array();
    for (guint i = 0; i < diff->parts->len; i++)
        json_array_append_new(parts, part_json(&g_array_index(diff->parts, PlDiffPart, i)));
    for (guint i = 0; i < diff->crossings->len; i++)
        json_array_append_new(crossings, crossing_json(&g_array_index(diff->crossings, PlCrossing, i)));
    const PlContract *either = diff->new ? diff->new : diff->old;
    g_autofree char *title = pl_contract_title(either);
    return json_pack("{so so ss ss ss so* so* so* so* sb so so so* so* so* so* so*}", "function",
                     pl_text_json(either->law->function), "metric", pl_text_json(either->law->metric), "kind",
                     pl_contract_kind_name(either->kind), "contract", title, "change",
                     pl_change_name(diff->change), "ratio", json_real(diff->ratio), "min_ratio",
                     json_real(diff->least), "max_ratio", json_real(diff->greatest), "core_ratio",
                     json_real(diff->core_ratio), "outside", diff->outside, "parts", parts, "crossings",
                     crossings, "old", contract_law_json(diff->old), "new", contract_law_json(diff->new),
                     "excess", json_real(diff->excess), "cause",
                     diff->cause ? pl_text_json(diff->cause->name) : NULL, "repeated",
                     diff->repeated ? pl_text_json(diff->repeated->callee->name) : NULL);
}

json_t *pl_diff_json(const GPtrArray *diffs, const GPtrArray *comparisons)
{
    json_t *changes = json_array(), *totals = json_array();
    for (guint i = 0; i < comparisons->len; i++)
        json_array_append_new(totals, pl_comparison_json(comparisons->pdata[i]));
    for (guint i = 0; i < diffs->len; i++)
        json_array_append_new(changes, law_diff_json(diffs->pdata[i]));
    return json_pack("{si so so}", "version", JSON_VERSION, "changes", changes, "totals", totals);
}
