#include "present/report/changes.h"

#include "base/json.h"
#include "data/law/file_text.h"
#include "present/json/excess.h"
#include "present/report/coverage.h"
#include "present/report/paths.h"
#include "present/report/source.h"
#include "present/shared/excess_words.h"
#include "present/shared/verdict_words.h"
#include "present/terminal/diff.h"

#include <math.h>

static json_t *reason_json(const PlVerdict *verdict, const PlReason *reason)
{
    json_t *examples = json_array();
    for (guint i = 0; i < reason->examples->len; i++)
        json_array_append_new(examples, pl_taken_text_json(pl_example_words(
                                            verdict, &g_array_index(reason->examples, PlExample, i))));
    return json_pack("{ss si so so}", "effect", pl_effect_name(reason->effect), "old_case",
                     reason->case_index, "message", pl_taken_text_json(pl_reason_words(verdict, reason)),
                     "examples", examples);
}

static json_t *law_key_json(const PlLaw *law)
{
    return json_pack("{so so}", "function", pl_text_json(law->function), "metric", pl_text_json(law->metric));
}

/* The largest of the changes that decided @verdict, or NULL. It may be in too few calls to move the typical
 * one. */
static const PlReason *deciding_reason(const PlVerdict *verdict)
{
    const PlReason *largest = NULL;
    PlEffect effect = verdict->status == PL_STATUS_BROKEN ? PL_EFFECT_WORSE : PL_EFFECT_BETTER;
    for (guint i = 0; i < verdict->reasons->len; i++) {
        const PlReason *reason = verdict->reasons->pdata[i];
        if (reason->effect == effect && !isnan(reason->ratio) &&
            (!largest || fabs(log(reason->ratio)) > fabs(log(largest->ratio))))
            largest = reason;
    }
    return largest;
}

static gboolean is_of_all_calls(const PlLaw *law, const PlReason *reason)
{
    return reason->kind == PL_REASON_TOTAL || reason->kind == PL_REASON_CALLS ||
           (reason->kind == PL_REASON_LEVEL && law->cases->len == 1);
}

/* A law that the totals stand for holds whatever its function did. NAN unless that clearly changed. */
static double covered_ratio(const PlCheck *check, const PlLaw *law)
{
    const PlComparison *comparison = pl_comparison_of(check->comparisons, law->metric);
    const PlFunctionExcess *function = pl_excess_named(comparison, law->function);
    gboolean has_moved =
        function && fabs(pl_excess_score(function->total)) > PL_CLEAR_SCORE &&
        pl_excess_is_past(comparison, function, check->options.tolerance, function->total.value > 0);
    return has_moved ? pl_excess_ratio(function->total) : NAN;
}

static json_t *verdict_json(const PlCheck *check, const PlVerdict *verdict)
{
    const PlContract *contract = verdict->contract;
    json_t *reasons = json_array(), *json = law_key_json(contract->law);
    for (guint i = 0; i < verdict->reasons->len; i++)
        json_array_append_new(reasons, reason_json(verdict, verdict->reasons->pdata[i]));
    const PlReason *reason = deciding_reason(verdict);
    double ratio = reason ? reason->ratio
                   : verdict->is_covered && verdict->status == PL_STATUS_HOLDS
                       ? covered_ratio(check, contract->law)
                       : NAN;
    g_autofree char *words = isnan(ratio) ? NULL : pl_ratio_words(ratio, contract->law);
    const char *scope = reason && !is_of_all_calls(contract->law, reason) ? " in some calls" : "";
    json_object_update_new(json, json_pack("{so* so* sb}", "ratio", json_real(ratio), "words",
                                           words ? json_sprintf("%s%s", words, scope) : NULL, "is_covered",
                                           verdict->is_covered));
    json_object_update_new(json, json_pack("{ss so ss so}", "kind", pl_contract_kind_name(contract->kind),
                                           "title", pl_taken_text_json(pl_contract_title(contract)), "status",
                                           pl_status_name(verdict->status), "reasons", reasons));
    return json;
}

static json_t *job_json(const PlReport *report, const PlVerdict *verdict)
{
    json_t *json = verdict_json(report->baseline->check, verdict), *excerpts = json_array();
    const PlComparison *comparison = verdict->comparison;
    const GArray *path = verdict->cause ? verdict->cause->path : NULL;
    const PlStep *last = path ? &g_array_index(path, PlStep, path->len - 1) : NULL;
    if (last)
        pl_html_add_excerpt(excerpts, report, last->is_library ? last->called_at : last->location,
                            !last->is_library);
    json_object_update_new(json, json_pack("{so* so* so}", "machine_ratio",
                                           comparison ? json_real(comparison->machine.speed) : NULL, "cause",
                                           path ? pl_html_path(verdict->cause) : NULL, "excerpts", excerpts));
    if (comparison && !comparison->other_input) {
        PlExcess excess = pl_excess_at(comparison, 0)->total;
        json_object_update_new(
            json, json_pack("{so so}", "excess", pl_excess_json(excess), "expectation",
                            pl_taken_text_json(pl_expectation_words(excess, verdict->contract->law->unit))));
    }
    return json;
}

static json_t *change_json(const PlLawDiff *diff)
{
    json_t *parts = json_array(), *crossings = json_array(), *json = law_key_json(diff->new->law);
    for (guint i = 0; i < diff->parts->len; i++) {
        const PlDiffPart *part = &g_array_index(diff->parts, PlDiffPart, i);
        json_array_append_new(parts, json_pack("{si si so* so}", "old_case", part->old_case, "new_case",
                                               part->new_case, "ratio", json_real(part->ratio), "words",
                                               pl_taken_text_json(pl_diff_part_words(diff, part))));
    }
    for (guint i = 0; i < diff->crossings->len; i++)
        json_array_append_new(
            crossings, pl_taken_text_json(pl_crossing_words(&g_array_index(diff->crossings, PlCrossing, i))));
    json_object_update_new(json, json_pack("{so so}", "parts", parts, "crossings", crossings));
    return json;
}

static void append_excess(json_t *list, const char *function, PlExcess excess)
{
    if (isfinite(excess.value))
        json_array_append_new(
            list, json_pack("{so so}", "function", pl_text_json(function), "own", pl_excess_json(excess)));
}

GHashTable *pl_html_function_names(PlVersion version)
{
    GHashTable *names = pl_calls_by_function(version.functions);
    for (guint i = 0; i < version.contracts->len; i++)
        g_hash_table_add(names, ((const PlContract *)version.contracts->pdata[i])->law->function);
    return names;
}

/* Without the totals of a whole program: the laws that moved, and the functions that only one version has. */
static json_t *excesses_by_laws(const PlReport *report, const char *metric)
{
    const PlBaseline *baseline = report->baseline;
    g_autoptr(GHashTable) old_names = pl_html_function_names(baseline->version);
    g_autoptr(GHashTable) new_names = pl_html_function_names(report->version);
    json_t *list = json_array();
    for (guint i = 0; i < baseline->check->verdicts->len; i++) {
        const PlVerdict *verdict = baseline->check->verdicts->pdata[i];
        if (verdict->contract->kind == PL_CONTRACT_LAW && g_str_equal(verdict->contract->law->metric, metric))
            append_excess(list, verdict->contract->law->function, verdict->excess);
    }
    for (guint i = 0; i < baseline->diffs->len; i++) {
        const PlLawDiff *diff = baseline->diffs->pdata[i];
        const PlLaw *law = (diff->new ? diff->new : diff->old)->law;
        if (!g_hash_table_contains(diff->new ? old_names : new_names, law->function) &&
            g_str_equal(law->metric, metric))
            append_excess(list, law->function,
                          (PlExcess){ diff->new ? 0 : -diff->excess, diff->excess, NAN });
    }
    return list;
}

/* For other inputs, what each function should cost is too rough a guess to show unless a contract broke. */
static json_t *excesses_of_whole(const PlCheck *check, const PlComparison *whole)
{
    if (whole->other_input && !check->counts[PL_STATUS_BROKEN])
        return json_array();
    json_auto_t *json = pl_comparison_json(whole);
    return json_incref(json_object_get(json, "functions"));
}

static void add_metric(json_t *metrics, const PlReport *report, const char *metric, const char *unit)
{
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        if (g_str_equal(pl_json_text_at(json_array_get(metrics, i), "metric"), metric))
            return;
    }
    const PlCheck *check = report->baseline->check;
    const PlComparison *comparison = pl_comparison_of(check->comparisons, metric);
    gboolean is_whole = comparison && comparison->new->is_whole;
    json_t *excesses = is_whole ? excesses_of_whole(check, comparison) : excesses_by_laws(report, metric);
    json_array_append_new(metrics, json_pack("{so so sb so so}", "metric", pl_text_json(metric), "unit",
                                             pl_text_json(unit), "is_whole", is_whole, "excesses", excesses,
                                             "untested", pl_html_untested(report, metric)));
}

/* A program without symbols has totals, but no laws. */
static json_t *metrics_json(const PlReport *report)
{
    json_t *metrics = json_array();
    for (guint i = 0; report->version.totals && i < report->version.totals->len; i++) {
        const PlTotals *totals = report->version.totals->pdata[i];
        add_metric(metrics, report, totals->metric, totals->descriptor.unit);
    }
    for (guint i = 0; i < report->version.contracts->len; i++) {
        const PlLaw *law = ((const PlContract *)report->version.contracts->pdata[i])->law;
        add_metric(metrics, report, law->metric, law->unit);
    }
    return metrics;
}

json_t *pl_html_changes(const PlReport *report)
{
    const PlCheck *check = report->baseline->check;
    json_t *jobs = json_array(), *verdicts = json_array(), *changes = json_array();
    for (guint i = 0; i < check->verdicts->len; i++) {
        const PlVerdict *verdict = check->verdicts->pdata[i];
        if (verdict->contract->kind == PL_CONTRACT_TOTALS)
            json_array_append_new(jobs, job_json(report, verdict));
        else
            json_array_append_new(verdicts, verdict_json(check, verdict));
    }
    for (guint i = 0; i < report->baseline->diffs->len; i++) {
        const PlLawDiff *diff = report->baseline->diffs->pdata[i];
        if (diff->old && diff->new && diff->new->kind == PL_CONTRACT_LAW)
            json_array_append_new(changes, change_json(diff));
    }
    return json_pack("{so sf so so so so}", "summary", pl_taken_text_json(pl_check_summary(check)),
                     "tolerance", check->options.tolerance, "jobs", jobs, "verdicts", verdicts, "changes",
                     changes, "metrics", metrics_json(report));
}
