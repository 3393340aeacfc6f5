#include "present/report/data.h"

#include "base/json.h"
#include "base/short_names.h"
#include "data/law/file_text.h"
#include "data/law/json.h"
#include "data/law/predict.h"
#include "data/profile/profile.h"
#include "present/shared/verdict_words.h"
#include "present/terminal/diff.h"
#include "present/terminal/law.h"
#include "present/terminal/plot.h"

#include <math.h>

/* Frees @text. */
static json_t *taken_json(char *text)
{
    json_t *json = pl_text_json(text);
    g_free(text);
    return json;
}

static json_t *laws_json(PlVersion version)
{
    g_autoptr(GHashTable) by_function = pl_calls_by_function(version.functions);
    json_t *laws = json_array();
    for (guint i = 0; i < version.contracts->len; i++) {
        const PlContract *contract = version.contracts->pdata[i];
        const PlLaw *law = contract->law;
        if (contract->kind != PL_CONTRACT_LAW)
            continue;
        const PlCalls *calls = g_hash_table_lookup(by_function, law->function);
        const PlColumn *metric = calls ? pl_column_find(calls->metrics, law->metric) : NULL;
        const PlColumn *feature = calls ? pl_main_feature(law, calls) : NULL;
        json_t *json = pl_law_json(law);
        json_object_update_new(json, json_pack("{sb sb so* so*}", "is_noisy", pl_law_is_noisy(law),
                                               "may_be_negative", law->descriptor.may_be_negative, "total",
                                               metric ? json_real(pl_total_cost(calls, metric)) : NULL,
                                               "main_feature", feature ? pl_text_json(feature->name) : NULL));
        json_array_append_new(laws, json);
    }
    return laws;
}

static GHashTable *undercounted_names(const GPtrArray *profiles)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < profiles->len; i++) {
        const GPtrArray *functions = ((const PlProfile *)profiles->pdata[i])->functions;
        for (guint j = 0; j < functions->len; j++) {
            const PlStoredFunction *function = functions->pdata[j];
            if (function->calls_is_lower_bound)
                g_hash_table_add(names, function->name);
        }
    }
    return names;
}

static json_t *short_name_json(const PlReport *report, const char *name)
{
    const char *short_name = pl_short_name(report->short_names, name);
    return short_name == name ? NULL : pl_text_json(short_name);
}

static json_t *functions_json(const PlReport *report)
{
    g_autoptr(GHashTable) undercounted = undercounted_names(report->profiles);
    json_t *functions = json_array();
    for (guint i = 0; i < report->version.functions->len; i++) {
        const PlCalls *calls = report->version.functions->pdata[i];
        json_array_append_new(functions,
                              json_pack("{so so* so* sI sb}", "name", pl_text_json(calls->function),
                                        "short_name", short_name_json(report, calls->function), "location",
                                        pl_text_json(calls->location), "calls",
                                        (json_int_t)calls->total_calls, "calls_is_lower_bound",
                                        g_hash_table_contains(undercounted, calls->function)));
    }
    return functions;
}

static json_t *recording_json(const PlProfile *profile)
{
    json_t *notes = pl_texts_json(profile->notes), *skipped = json_array();
    for (guint i = 0; i < profile->skipped->len; i++) {
        const PlSkipped *each = profile->skipped->pdata[i];
        json_array_append_new(skipped, json_pack("{so so}", "name", pl_text_json(each->name), "reason",
                                                 pl_text_json(each->reason)));
    }
    return json_pack("{so so* so* so so}", "name", pl_text_json(profile->path), "command",
                     pl_text_json(g_hash_table_lookup(profile->facts, "command")), "started",
                     pl_text_json(g_hash_table_lookup(profile->facts, "started")), "notes", notes, "skipped",
                     skipped);
}

static json_t *reason_json(const PlVerdict *verdict, const PlReason *reason)
{
    json_t *examples = json_array();
    for (guint i = 0; i < reason->examples->len; i++)
        json_array_append_new(
            examples, taken_json(pl_example_words(verdict, &g_array_index(reason->examples, PlExample, i))));
    return json_pack("{ss so so}", "effect", pl_effect_name(reason->effect), "message",
                     taken_json(pl_reason_words(verdict, reason)), "examples", examples);
}

static json_t *law_key_json(const PlLaw *law)
{
    return json_pack("{so so}", "function", pl_text_json(law->function), "metric", pl_text_json(law->metric));
}

static json_t *verdict_json(const PlVerdict *verdict)
{
    const PlContract *contract = verdict->contract;
    json_t *reasons = json_array(), *json = law_key_json(contract->law);
    for (guint i = 0; i < verdict->reasons->len; i++)
        json_array_append_new(reasons, reason_json(verdict, verdict->reasons->pdata[i]));
    char *words = isfinite(verdict->ratio) ? pl_ratio_words(verdict->ratio, contract->law) : NULL;
    json_object_update_new(
        json, json_pack("{so* so*}", "ratio", json_real(verdict->ratio), "words", taken_json(words)));
    json_object_update_new(json, json_pack("{ss so ss so}", "kind", pl_contract_kind_name(contract->kind),
                                           "title", taken_json(pl_contract_title(contract)), "status",
                                           pl_status_name(verdict->status), "reasons", reasons));
    return json;
}

static json_t *change_json(const PlLawDiff *diff)
{
    json_t *parts = json_array(), *crossings = json_array(), *json = law_key_json(diff->new->law);
    for (guint i = 0; i < diff->parts->len; i++) {
        const PlDiffPart *part = &g_array_index(diff->parts, PlDiffPart, i);
        json_array_append_new(parts,
                              json_pack("{si si so}", "old_case", part->old_case, "new_case", part->new_case,
                                        "words", taken_json(pl_diff_part_words(diff, part))));
    }
    for (guint i = 0; i < diff->crossings->len; i++)
        json_array_append_new(crossings,
                              taken_json(pl_crossing_words(&g_array_index(diff->crossings, PlCrossing, i))));
    json_object_update_new(json, json_pack("{so so}", "parts", parts, "crossings", crossings));
    return json;
}

static json_t *baseline_json(const PlBaseline *baseline)
{
    json_t *verdicts = json_array(), *changes = json_array();
    for (guint i = 0; i < baseline->check->verdicts->len; i++)
        if (((const PlVerdict *)baseline->check->verdicts->pdata[i])->contract->kind != PL_CONTRACT_TOTALS)
            json_array_append_new(verdicts, verdict_json(baseline->check->verdicts->pdata[i]));
    for (guint i = 0; i < baseline->diffs->len; i++) {
        const PlLawDiff *diff = baseline->diffs->pdata[i];
        if (diff->old && diff->new && diff->new->kind == PL_CONTRACT_LAW)
            json_array_append_new(changes, change_json(diff));
    }
    return json_pack("{so so so so so}", "name", pl_text_json(baseline->name), "summary",
                     taken_json(pl_check_summary(baseline->check)), "laws", laws_json(baseline->version),
                     "verdicts", verdicts, "changes", changes);
}

/* The metric that the call graph shows, or NULL if neither the calls nor the old laws have it. */
static const char *wall_time_name(const PlReport *report)
{
    for (guint i = 0; i < report->version.functions->len; i++) {
        const PlColumn *metric = pl_calls_wall_time(report->version.functions->pdata[i]);
        if (metric)
            return metric->name;
    }
    const GPtrArray *old = report->baseline ? report->baseline->version.contracts : NULL;
    for (guint i = 0; old && i < old->len; i++) {
        const PlLaw *law = ((const PlContract *)old->pdata[i])->law;
        if (law->descriptor.quantity == PL_QUANTITY_WALL_TIME)
            return law->metric;
    }
    return NULL;
}

json_t *pl_html_data(const PlReport *report)
{
    json_t *inputs = json_array(), *recordings = json_array();
    for (char *const *name = report->inputs; *name; name++)
        json_array_append_new(inputs, pl_text_json(*name));
    for (guint i = 0; i < report->profiles->len; i++)
        json_array_append_new(recordings, recording_json(report->profiles->pdata[i]));
    return json_pack("{ss so* so so so so so*}", "release", PERFLAW_VERSION, "wall_time",
                     pl_text_json(wall_time_name(report)), "inputs", inputs, "recordings", recordings,
                     "functions", functions_json(report), "laws", laws_json(report->version), "baseline",
                     report->baseline ? baseline_json(report->baseline) : NULL);
}
