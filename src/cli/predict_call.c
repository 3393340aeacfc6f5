#include "cli/predict_call.h"

#include "base/error.h"
#include "base/names.h"
#include "base/short_names.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/shown_names.h"
#include "data/import/table_cells.h"
#include "data/law/parse.h"
#include "data/law/predict.h"
#include "present/terminal/prediction.h"

#include <math.h>
#include <string.h>

enum { MOST_LABELS = 20 };

/* A label may be a function's name, as a caller is, and so may have been shown short. */
static const char *full_label(const GPtrArray *laws, const char *feature, const char *given)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < laws->len; i++)
        g_ptr_array_extend_and_steal(labels, pl_law_labels(laws->pdata[i], feature));
    g_autoptr(GPtrArray) fitting = pl_full_names(given, labels);
    return fitting->len == 1 ? fitting->pdata[0] : given;
}

static gboolean set_input(PlCalls *call, const GPtrArray *laws, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return pl_fail(error, "expected a feature and its value, as in n=1000, not '%s'", word);
    g_autofree char *feature = g_strndup(word, (gsize)(equals - word));
    if (pl_column_find(call->features, feature))
        return pl_fail(error, "%s is given twice", feature);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    gboolean label = FALSE;
    for (guint i = 0; i < laws->len; i++) {
        g_ptr_array_extend_and_steal(known, pl_law_features(laws->pdata[i]));
        label |= equals[1] && pl_law_has_labels(laws->pdata[i], feature);
    }
    if (!pl_names_have(known, feature)) {
        pl_cli_say("the law does not depend on %s", feature);
        return TRUE;
    }
    double number = NAN;
    if (!label && equals[1] && !pl_cell_truth(equals + 1, &number) &&
        !pl_parse_quantity(equals + 1, "", &number, NULL))
        return pl_fail(error, "%s takes a plain number, such as 1500000 or 1.5e6, not '%s'", feature,
                       equals + 1);
    return pl_calls_set_feature(call, 0, feature, label ? full_label(laws, feature, equals + 1) : NULL,
                                number);
}

/* The features of @law that @call does not give. Those that only other cases use are left out. */
static GPtrArray *lacking_features(const PlLaw *law, const PlCalls *call)
{
    PlRow row = { call->features, 0 };
    g_autoptr(GPtrArray) possible = g_ptr_array_new();
    for (guint i = 0; i < law->cases->len; i++) {
        PlCase *branch = law->cases->pdata[i];
        gboolean excluded = FALSE, certain = TRUE;
        for (guint j = 0; j < branch->when->len; j++) {
            const PlCondition *condition = &g_array_index(branch->when, PlCondition, j);
            gboolean given = pl_column_find(call->features, condition->feature) != NULL;
            excluded |= given && !pl_condition_holds(condition, row);
            certain &= given;
        }
        if (!excluded)
            g_ptr_array_add(possible, branch);
        if (!excluded && certain)
            break;
    }
    GPtrArray *lacking = pl_law_features(&(PlLaw){ .cases = possible });
    for (guint i = lacking->len; i--;) {
        if (pl_column_find(call->features, lacking->pdata[i]))
            g_ptr_array_remove_index(lacking, i);
    }
    return lacking;
}

static gboolean ask_for(const PlLaw *law, const GPtrArray *lacking, const char *budget_text, GError **error)
{
    const char *first = lacking->pdata[0];
    g_autofree char *list = pl_names_join(lacking);
    return pl_fail(error, "%s.%s depends on %s; give %s, as in '%s=VALUE'%s", law->function, law->metric,
                   list, budget_text ? "all but one number" : "a value", first,
                   budget_text ? "" : ", or nothing after the = if it is missing");
}

static gboolean refuse_inputs(const PlLaw *law, const PlCalls *call, GError **error)
{
    g_autoptr(GString) advice = g_string_new(NULL);
    for (guint i = 0; i < call->features->len; i++) {
        const PlColumn *column = call->features->pdata[i];
        const char *feature = column->name;
        g_autoptr(GPtrArray) labels = pl_law_labels(law, feature);
        if (isnan(column->values[0]) && !labels->len)
            g_string_append_printf(advice, "; %s needs a value", feature);
        if (column->labels && !isnan(column->values[0]) &&
            pl_names_have(labels, column->labels->pdata[(guint)column->values[0]]))
            continue;
        if (labels->len)
            g_string_append_printf(advice, "; %s is one of ", feature);
        for (guint j = 0; j < MIN(labels->len, MOST_LABELS); j++)
            g_string_append_printf(advice, "%s%s", j ? ", " : "", (const char *)labels->pdata[j]);
        g_string_append(advice, labels->len > MOST_LABELS ? " and more" : "");
    }
    return pl_fail(error, "no case of %s.%s gives a cost for those inputs%s", law->function, law->metric,
                   advice->str);
}

static gboolean answer(PlPrediction *prediction, PlCalls *call, const char *budget_text, GError **error)
{
    const PlLaw *law = prediction->law;
    PlRow row = { call->features, 0 };
    g_autoptr(GPtrArray) lacking = lacking_features(law, call);
    if (!budget_text) {
        if (lacking->len)
            return ask_for(law, lacking, budget_text, error);
        return isfinite(pl_predict_quantile(law, row, 0.5)) || refuse_inputs(law, call, error);
    }
    if (!pl_parse_quantity(budget_text, law->unit, &prediction->budget, error)) {
        g_prefix_error(error, "--budget %s, for %s: ", budget_text, law->metric);
        return FALSE;
    }
    if (!lacking->len)
        return pl_fail(
            error,
            "--budget finds the largest value of a feature that is left out, and %s.%s depends on no "
            "such feature",
            law->function, law->metric);
    if (lacking->len > 1 || pl_law_has_labels(law, lacking->pdata[0]))
        return ask_for(law, lacking, budget_text, error);
    prediction->unknown = lacking->pdata[0];
    return TRUE;
}

gboolean pl_cli_predict_call(const GPtrArray *laws, char **inputs, PlPredictOptions options, GError **error)
{
    g_autoptr(PlCalls) call = pl_calls_new("", 1);
    for (; *inputs; inputs++) {
        if (!set_input(call, laws, *inputs, error))
            return FALSE;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *list = json_array();
    for (guint i = 0; i < laws->len; i++) {
        g_autoptr(GError) refusal = NULL;
        PlPrediction prediction = { .law = laws->pdata[i], .call = call, .levels = options.levels };
        if (!answer(&prediction, call, options.budget, &refusal)) {
            pl_cli_say("%s", refusal->message);
            continue;
        }
        g_autofree char *own = pl_prediction_text(&prediction);
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", own);
        json_array_append_new(list, pl_prediction_json(&prediction));
    }
    if (options.json && text->len)
        pl_cli_print_json(stdout,
                          json_pack("{si sO}", "version", PL_PREDICTION_JSON_VERSION, "predictions", list));
    else
        pl_cli_print_text(stdout, text->str);
    return text->len > 0;
}
