#include "base/error.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/inputs.h"
#include "cli/predict_table.h"
#include "law/predict.h"
#include "views/prediction.h"

#include <math.h>
#include <string.h>

enum { SUGGESTIONS = 5, MOST_LABELS = 20 };

static char *table_path, *metric_name, *quantile_list, *budget_text;
static gboolean json;

static const GOptionEntry options[] = {
    { "metric", 'm', 0, G_OPTION_ARG_STRING, &metric_name, "Only this metric", "METRIC" },
    { "quantiles", 'q', 0, G_OPTION_ARG_STRING, &quantile_list, "The percentiles to give (default: 5,50,95)",
      "P,..." },
    { "budget", 0, 0, G_OPTION_ARG_STRING, &budget_text,
      "Find the largest value that fits, for the one feature left out", "COST" },
    { "table", 0, 0, G_OPTION_ARG_FILENAME, &table_path, "Predict for each row of a table", "CSV" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the predictions as JSON", NULL },
    { 0 },
};

static GArray *parse_levels(GError **error)
{
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(double));
    g_auto(GStrv) words = g_strsplit(quantile_list && *quantile_list ? quantile_list
                                     : budget_text                   ? "50,95"
                                                                     : "5,50,95",
                                     ",", -1);
    for (char **word = words; *word; word++) {
        g_strstrip(*word);
        g_autofree char *percent =
            g_strconcat(*word + (**word == 'p'), g_str_has_suffix(*word, "%") ? "" : "%", NULL);
        double level = 0;
        if (!pl_parse_percent(percent, &level, NULL) || level <= 0 || level >= 1) {
            pl_fail(error, "--quantiles takes percentiles above 0 and below 100, such as 50,99.9, not '%s'",
                    *word);
            return NULL;
        }
        g_array_append_val(levels, level);
    }
    return g_steal_pointer(&levels);
}

/* The laws (PlLaw *, borrowed) of @function, which may end in .METRIC, or of all functions if it is NULL. */
static GPtrArray *choose_laws(const GPtrArray *contracts, const char *function, GError **error)
{
    g_autoptr(GPtrArray) laws = g_ptr_array_new();
    g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < contracts->len; i++) {
        const PlContract *contract = contracts->pdata[i];
        PlLaw *law = contract->law;
        if (contract->kind != PL_CONTRACT_LAW)
            continue;
        char *subject = g_strconcat(law->function, ".", law->metric, NULL);
        g_ptr_array_add(subjects, subject);
        if ((!metric_name || g_ascii_strcasecmp(metric_name, law->metric) == 0) &&
            (!function || g_str_equal(function, subject) || pl_cli_function_matches(function, law->function)))
            g_ptr_array_add(laws, law);
    }
    if (laws->len)
        return g_steal_pointer(&laws);
    g_autofree char *wanted =
        g_strconcat(function ? function : "*", metric_name ? "." : "", metric_name, NULL);
    g_autofree char *near = pl_suggest(wanted, subjects, SUGGESTIONS);
    if (!subjects->len)
        pl_fail(error, "the file holds only budgets and shapes, which predict nothing; add laws with "
                       "`perflaw infer -o`");
    else
        pl_fail(error, "there is no law for '%s'; try %s", wanted, near ? near : (char *)subjects->pdata[0]);
    return NULL;
}

/* Keeps the laws of one metric: the only one there is, or else time. */
static gboolean keep_one_metric(GPtrArray *laws, GError **error)
{
    const char *first = ((PlLaw *)laws->pdata[0])->metric;
    gboolean several = FALSE;
    for (guint i = 0; i < laws->len; i++)
        several |= !g_str_equal(((PlLaw *)laws->pdata[i])->metric, first);
    for (guint i = laws->len; several && i--;) {
        if (!g_str_equal(((PlLaw *)laws->pdata[i])->metric, "time"))
            g_ptr_array_remove_index(laws, i);
    }
    return laws->len || pl_fail(error, "the laws are for several metrics; choose one, as with -m %s", first);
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
    if (!g_ptr_array_find_with_equal_func(known, feature, g_str_equal, NULL)) {
        pl_cli_say("the law does not depend on %s", feature);
        return TRUE;
    }
    double number = NAN;
    if (!label && equals[1] && !pl_parse_quantity(equals + 1, "", &number, NULL))
        return pl_fail(error, "%s takes a plain number, such as 1500000 or 1.5e6, not '%s'", feature,
                       equals + 1);
    return pl_calls_set_feature(call, 0, feature, label ? equals + 1 : NULL, number);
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

static gboolean ask_for(const PlLaw *law, GPtrArray *lacking, GError **error)
{
    const char *first = lacking->pdata[0];
    g_ptr_array_add(lacking, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)lacking->pdata);
    return pl_fail(error, "%s.%s depends on %s; give %s, as in '%s=VALUE'%s", law->function, law->metric,
                   list, budget_text ? "all but one number" : "a value", first,
                   budget_text ? "" : ", or nothing after the = if it is missing");
}

static gboolean refuse_inputs(const PlLaw *law, const PlCalls *call, GError **error)
{
    g_autoptr(GString) advice = g_string_new(NULL);
    for (guint i = 0; i < call->features->len; i++) {
        const char *feature = ((const PlColumn *)call->features->pdata[i])->name;
        g_autoptr(GPtrArray) labels = pl_law_labels(law, feature);
        if (labels->len)
            g_string_append_printf(advice, "; %s is one of ", feature);
        for (guint j = 0; j < MIN(labels->len, MOST_LABELS); j++)
            g_string_append_printf(advice, "%s%s", j ? ", " : "", (const char *)labels->pdata[j]);
        g_string_append(advice, labels->len > MOST_LABELS ? " and more" : "");
    }
    return pl_fail(error, "no case of %s.%s gives a cost for those inputs%s", law->function, law->metric,
                   advice->str);
}

static gboolean answer(PlPrediction *prediction, PlCalls *call, GError **error)
{
    const PlLaw *law = prediction->law;
    PlRow row = { call->features, 0 };
    g_autoptr(GPtrArray) lacking = lacking_features(law, call);
    if (!budget_text) {
        if (lacking->len)
            return ask_for(law, lacking, error);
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
        return ask_for(law, lacking, error);
    prediction->unknown = lacking->pdata[0];
    return TRUE;
}

static gboolean predict_call(const GPtrArray *laws, char **inputs, const GArray *levels, GError **error)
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
        PlPrediction prediction = { .law = laws->pdata[i], .call = call, .levels = levels };
        if (!answer(&prediction, call, &refusal)) {
            pl_cli_say("%s", refusal->message);
            continue;
        }
        g_autofree char *own = pl_prediction_text(&prediction);
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", own);
        json_array_append_new(list, pl_prediction_json(&prediction));
    }
    if (json && text->len)
        pl_cli_print_json(json_pack("{si sO}", "version", PL_PREDICTION_JSON_VERSION, "predictions", list));
    else
        fputs(text->str, stdout);
    return text->len > 0;
}

static int run(char **operands, char **program)
{
    guint count = g_strv_length(operands);
    if (program || (table_path ? count < 1 || count > 2 || budget_text || json : count < 2)) {
        pl_cli_say("use `perflaw predict LAWS FUNCTION [--budget COST] [--json] name=value...` or "
                   "`perflaw predict LAWS [FUNCTION] --table CSV`");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) levels = parse_levels(&error);
    g_autoptr(PlLawFile) file = levels ? pl_cli_load_law_file(operands[0], &error) : NULL;
    g_autoptr(GPtrArray) laws = file ? choose_laws(file->contracts, operands[1], &error) : NULL;
    if (laws &&
        (table_path ? keep_one_metric(laws, &error) && pl_cli_predict_table(laws, table_path, levels, &error)
                    : predict_call(laws, operands + 2, levels, &error)))
        return PL_EXIT_OK;
    return error ? pl_cli_fail(error) : PL_EXIT_FAILED;
}

const PlCommand pl_cmd_predict = {
    .name = "predict",
    .summary = "Predict the cost of a call, or the largest input that fits a budget",
    .operands = "LAWS [FUNCTION] [name=value...]",
    .description =
        "Evaluates the laws of the law file LAWS for the features given, and prints percentiles of the cost. "
        "FUNCTION may be written FUNCTION.METRIC. A name with no value after its = says that the feature is "
        "missing. An input outside the range that the law has seen gets a warning and a wider interval.",
    .examples = "# The cost of one call\n"
                "perflaw predict app.laws lookup mode=SCAN n=1000\n"
                "# The largest n that takes under a millisecond\n"
                "perflaw predict app.laws lookup mode=SCAN --budget 1ms\n"
                "# Add predictions to each row of a table\n"
                "perflaw predict app.laws lookup --table inputs.csv",
    .options = options,
    .run = run,
};
