#include "present/terminal/verdict.h"

#include "base/json.h"
#include "data/law/file_text.h"
#include "data/law/json.h"
#include "present/shared/verdict_words.h"

enum { JSON_VERSION = 1 };

static const char *const kind_names[] = {
    [PL_FINDING_LEVEL] = "level",
    [PL_FINDING_RANGE] = "range",
    [PL_FINDING_SHAPE] = "shape",
    [PL_FINDING_MIXTURE] = "mixture",
    [PL_FINDING_TAIL] = "tail",
    [PL_FINDING_BUDGET] = "budget",
    [PL_FINDING_GROWTH] = "growth",
    [PL_FINDING_OUTSIDE] = "outside",
    [PL_FINDING_UNMATCHED] = "unmatched",
    [PL_FINDING_EMPTY_CASE] = "empty_case",
    [PL_FINDING_FEW_CALLS] = "few_calls",
    [PL_FINDING_FEW_SIZES] = "few_sizes",
    [PL_FINDING_NO_CALLS] = "no_calls",
    [PL_FINDING_NO_METRIC] = "no_metric",
    [PL_FINDING_OTHER_UNIT] = "other_unit",
    [PL_FINDING_FEATURE_GONE] = "feature_gone",
    [PL_FINDING_STEADIED] = "steadied",
    [PL_FINDING_OTHER_SPEED] = "other_speed",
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

static json_t *finding_json(const PlVerdict *verdict, const PlFinding *finding)
{
    json_t *examples = json_array();
    for (guint i = 0; i < finding->examples->len; i++)
        json_array_append_new(examples, example_json(&g_array_index(finding->examples, PlExample, i)));
    g_autofree char *message = pl_finding_words(verdict, finding);
    const PlInputs *where = &finding->where;
    json_t *object = json_pack("{ss ss so so* so* sb sI}", "kind", kind_names[finding->kind], "effect",
                               pl_effect_name(finding->effect), "message", pl_text_json(message), "case",
                               index_json(finding->case_index), "component", index_json(finding->component),
                               "outside", finding->outside, "calls", (json_int_t)finding->calls);
    json_object_update_new(object, json_pack("{so* so* so* so*}", "feature", pl_text_json(where->feature),
                                             "label", pl_text_json(where->label), "min",
                                             pl_number_json(where->low), "max", pl_number_json(where->high)));
    json_object_update_new(
        object, json_pack("{so* so* so* so* so* so* so}", "ratio", json_real(finding->ratio), "base_ratio",
                          json_real(finding->base_ratio), "exponent", json_real(finding->exponent), "share",
                          json_real(finding->share), "expected_share", json_real(finding->expected_share),
                          "score", json_real(finding->score), "examples", examples));
    return object;
}

static json_t *verdict_json(const PlVerdict *verdict)
{
    json_t *findings = json_array();
    for (guint i = 0; i < verdict->findings->len; i++)
        json_array_append_new(findings, finding_json(verdict, verdict->findings->pdata[i]));
    const PlContract *contract = verdict->contract;
    g_autofree char *title = pl_contract_title(contract);
    return json_pack("{so so ss ss ss si ss sI so* so so*}", "function",
                     pl_text_json(contract->law->function), "metric", pl_text_json(contract->law->metric),
                     "unit", contract->law->unit, "kind", pl_contract_kind_name(contract->kind), "contract",
                     title, "line", (int)contract->line, "status", pl_status_name(verdict->status), "calls",
                     (json_int_t)verdict->tested_calls, "ratio", json_real(verdict->ratio), "findings",
                     findings, "new_law", verdict->successor ? pl_law_json(verdict->successor) : NULL);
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
