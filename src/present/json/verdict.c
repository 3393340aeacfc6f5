#include "present/json/verdict.h"

#include "base/json.h"
#include "data/law/file_text.h"
#include "data/law/json.h"
#include "present/json/excess.h"
#include "present/json/explain.h"
#include "present/shared/verdict_words.h"

#include <math.h>

enum { JSON_VERSION = 1 };

static const char *const kind_names[] = {
    [PL_REASON_LEVEL] = "level",
    [PL_REASON_RANGE] = "range",
    [PL_REASON_SHAPE] = "shape",
    [PL_REASON_MIXTURE] = "mixture",
    [PL_REASON_TAIL] = "tail",
    [PL_REASON_BUDGET] = "budget",
    [PL_REASON_GROWTH] = "growth",
    [PL_REASON_OUTSIDE] = "outside",
    [PL_REASON_UNMATCHED] = "unmatched",
    [PL_REASON_EMPTY_CASE] = "empty_case",
    [PL_REASON_FEW_CALLS] = "few_calls",
    [PL_REASON_FEW_SIZES] = "few_sizes",
    [PL_REASON_NO_CALLS] = "no_calls",
    [PL_REASON_NO_METRIC] = "no_metric",
    [PL_REASON_OTHER_UNIT] = "other_unit",
    [PL_REASON_FEATURE_GONE] = "feature_gone",
    [PL_REASON_SPEED_CORRECTED] = "steadied",
    [PL_REASON_OTHER_SPEED] = "other_speed",
    [PL_REASON_TOTAL] = "total",
    [PL_REASON_CALLS] = "calls",
    [PL_REASON_POWER] = "power",
    [PL_REASON_OTHER_INPUT] = "other_input",
    [PL_REASON_NOT_WHOLE] = "not_whole",
    [PL_REASON_COVERED] = "covered",
};

/* json_real() gives NULL for a figure that is not finite, and "o*" then leaves its key out. */
static json_t *index_json(int index)
{
    return index < 0 ? NULL : json_integer(index);
}

static json_t *example_json(const PlExample *example)
{
    json_t *features = json_object();
    for (guint i = 0; i < example->features->len; i++) {
        const PlInputs *input = &g_array_index(example->features, PlInputs, i);
        json_t *value = input->label ? pl_text_json(input->label) : pl_number_json(input->low);
        g_autofree char *name = g_utf8_make_valid(input->feature, -1);
        json_object_set_new(features, name, value ? value : json_null());
    }
    return json_pack("{so so* so*}", "features", features, "cost", pl_number_json(example->cost), "expected",
                     json_real(example->expected));
}

static json_t *reason_json(const PlVerdict *verdict, const PlReason *reason)
{
    json_t *examples = json_array();
    for (guint i = 0; i < reason->examples->len; i++)
        json_array_append_new(examples, example_json(&g_array_index(reason->examples, PlExample, i)));
    g_autofree char *message = pl_reason_words(verdict, reason);
    const PlInputs *where = &reason->where;
    json_t *object = json_pack("{ss ss so so* so* sb sI}", "kind", kind_names[reason->kind], "effect",
                               pl_effect_name(reason->effect), "message", pl_text_json(message), "case",
                               index_json(reason->case_index), "component", index_json(reason->component),
                               "outside", reason->outside, "calls", (json_int_t)reason->calls);
    json_object_update_new(object, json_pack("{so* so* so* so*}", "feature", pl_text_json(where->feature),
                                             "label", pl_text_json(where->label), "min",
                                             pl_number_json(where->low), "max", pl_number_json(where->high)));
    json_object_update_new(
        object, json_pack("{so* so* so* so* so* so* so}", "ratio", json_real(reason->ratio), "base_ratio",
                          json_real(reason->base_ratio), "exponent", json_real(reason->exponent), "share",
                          json_real(reason->share), "expected_share", json_real(reason->expected_share),
                          "score", json_real(reason->score), "examples", examples));
    return object;
}

static json_t *verdict_json(const PlVerdict *verdict)
{
    json_t *reasons = json_array();
    for (guint i = 0; i < verdict->reasons->len; i++)
        json_array_append_new(reasons, reason_json(verdict, verdict->reasons->pdata[i]));
    const PlContract *contract = verdict->contract;
    g_autofree char *title = pl_contract_title(contract);
    return json_pack("{so so ss ss ss si ss sI so* so so* so* so* so*}", "function",
                     pl_text_json(contract->law->function), "metric", pl_text_json(contract->law->metric),
                     "unit", contract->law->unit, "kind", pl_contract_kind_name(contract->kind), "contract",
                     title, "line", (int)contract->line, "status", pl_status_name(verdict->status), "calls",
                     (json_int_t)verdict->tested_calls, "ratio", json_real(verdict->ratio), "findings",
                     reasons, "new_law", verdict->successor ? pl_law_json(verdict->successor) : NULL,
                     "excess", isnan(verdict->excess.value) ? NULL : pl_excess_json(verdict->excess),
                     "totals", verdict->comparison ? pl_comparison_json(verdict->comparison) : NULL, "cause",
                     verdict->cause ? pl_explanation_json(verdict->cause) : NULL);
}

json_t *pl_check_json(const PlCheck *check)
{
    json_t *verdicts = json_array(), *counts = json_object();
    for (guint i = 0; i < check->verdicts->len; i++)
        json_array_append_new(verdicts, verdict_json(check->verdicts->pdata[i]));
    for (PlStatus status = 0; status < PL_STATUS_COUNT; status++)
        json_object_set_new(counts, pl_status_name(status), json_integer(check->counts[status]));
    return json_pack("{si sf so* so so}", "version", JSON_VERSION, "tolerance", check->options.tolerance,
                     "speed_factor", json_real(check->speed_factor), "counts", counts, "verdicts", verdicts);
}
