#include "present/report/data.h"

#include "base/json.h"
#include "base/short_names.h"
#include "data/law/json.h"
#include "data/profile/profile.h"
#include "present/report/changes.h"
#include "present/report/findings.h"
#include "present/terminal/law.h"
#include "present/terminal/plot.h"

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

static json_t *short_name_json(const PlReport *report, const char *name)
{
    const char *short_name = pl_short_name(report->short_names, name);
    return short_name == name ? NULL : pl_text_json(short_name);
}

/* The machine's state is read along with a call's inputs, even if it has none. */
static const char *inputs_state(const PlCalls *calls)
{
    for (guint i = 0; i < calls->features->len; i++) {
        if (pl_column_is_own_input(calls->features->pdata[i]))
            return "recorded";
    }
    return calls->is_program ? "recorded" : pl_calls_have_inputs(calls) ? "unreadable" : "unrecorded";
}

static json_t *functions_json(const PlReport *report)
{
    g_autoptr(GHashTable) old_names =
        report->baseline ? pl_html_function_names(report->baseline->version) : NULL;
    json_t *functions = json_array();
    for (guint i = 0; i < report->version.functions->len; i++) {
        const PlCalls *calls = report->version.functions->pdata[i];
        json_array_append_new(functions,
                              json_pack("{so so* so* sI sb ss sb}", "name", pl_text_json(calls->function),
                                        "short_name", short_name_json(report, calls->function), "location",
                                        pl_text_json(calls->location), "calls",
                                        (json_int_t)calls->total_calls, "calls_is_lower_bound",
                                        calls->calls_is_lower_bound, "inputs", inputs_state(calls), "is_new",
                                        old_names && !g_hash_table_contains(old_names, calls->function)));
    }
    return functions;
}

/* The longest of the commands as it was run, with a sweep's values in place; NULL if none is known. */
static char *longest_command(const PlProfile *profile)
{
    const PlRun *longest = NULL;
    for (guint i = 0; i < profile->runs->len; i++) {
        const PlRun *run = profile->runs->pdata[i];
        if (run->is_command && !run->is_left_out && run->argv->len &&
            (!longest || run->wall_ns > longest->wall_ns))
            longest = run;
    }
    return longest ? pl_command_line((const char *const *)longest->argv->pdata, longest->argv->len) : NULL;
}

static json_t *recording_json(const PlProfile *profile)
{
    json_t *notes = pl_texts_json(profile->notes), *skipped = json_array();
    for (guint i = 0; i < profile->skipped->len; i++) {
        const PlSkipped *each = profile->skipped->pdata[i];
        json_array_append_new(skipped, json_pack("{so so}", "name", pl_text_json(each->name), "reason",
                                                 pl_text_json(each->reason)));
    }
    return json_pack("{so si so* so* so* so so}", "name", pl_text_json(profile->path), "runs",
                     (int)profile->runs->len, "longest_command", pl_taken_text_json(longest_command(profile)),
                     "command", pl_text_json(g_hash_table_lookup(profile->facts, "command")), "started",
                     pl_text_json(g_hash_table_lookup(profile->facts, "started")), "notes", notes, "skipped",
                     skipped);
}

static json_t *baseline_json(const PlReport *report)
{
    const PlBaseline *baseline = report->baseline;
    json_t *json = pl_html_changes(report);
    json_object_update_new(json, json_pack("{so sb sb so* so}", "name", pl_text_json(baseline->name),
                                           "is_law_file", !baseline->version.functions, "is_same_file",
                                           baseline->is_same_file, "recording",
                                           baseline->profile ? recording_json(baseline->profile) : NULL,
                                           "laws", laws_json(baseline->version)));
    return json;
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
    gboolean is_simulated = report->profiles->len && pl_profile_is_simulated(report->profiles->pdata[0]);
    for (guint i = 0; i < report->profiles->len; i++)
        json_array_append_new(recordings, recording_json(report->profiles->pdata[i]));
    return json_pack("{ss sb so* so so so so so* so*}", "release", PERFLAW_VERSION, "is_simulated",
                     is_simulated, "wall_time", pl_text_json(wall_time_name(report)), "inputs", inputs,
                     "recordings", recordings, "functions", functions_json(report), "laws",
                     laws_json(report->version), "baseline", report->baseline ? baseline_json(report) : NULL,
                     "findings", pl_html_findings(report));
}
