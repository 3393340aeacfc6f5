#include "base/arrays.h"
#include "base/error.h"
#include "base/names.h"
#include "base/short_names.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/predict_call.h"
#include "cli/predict_table.h"
#include "cli/shown_names.h"

#include <string.h>

enum { SUGGESTIONS = 5 };

static char *table_path, *metric_name, *quantile_list, *budget_text;
static gboolean json;

static const GOptionEntry options[] = {
    { "metric", 'm', 0, G_OPTION_ARG_STRING, &metric_name, "Only this metric", "METRIC" },
    { "metrics", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &metric_name, "As the other commands spell it",
      "METRIC" },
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

/* Either @wanted or the law file may have the short name. */
static gboolean names_law(const char *wanted, const PlLaw *law)
{
    g_autofree char *ending = g_strconcat(".", law->metric, NULL);
    g_autofree char *function =
        g_strndup(wanted, strlen(wanted) - (g_str_has_suffix(wanted, ending) ? strlen(ending) : 0));
    return pl_function_matches(wanted, law->function) || g_str_equal(function, law->function) ||
           pl_is_short_name_of(function, law->function) || pl_is_short_name_of(law->function, function);
}

/* The laws (PlLaw *, borrowed) of @function, which may end in .METRIC, or of all functions if it is NULL. */
static GPtrArray *choose_laws(const GPtrArray *contracts, const char *function, GError **error)
{
    g_autoptr(GPtrArray) laws = g_ptr_array_new();
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    pl_cli_note_contracts(contracts);
    for (guint i = 0; i < contracts->len; i++) {
        const PlContract *contract = contracts->pdata[i];
        PlLaw *law = contract->law;
        if (contract->kind != PL_CONTRACT_LAW)
            continue;
        char *title = g_strconcat(law->function, ".", law->metric, NULL);
        g_ptr_array_add(titles, title);
        if ((!metric_name || g_ascii_strcasecmp(metric_name, law->metric) == 0) &&
            (!function || names_law(function, law)))
            g_ptr_array_add(laws, law);
    }
    if (laws->len)
        return g_steal_pointer(&laws);
    g_autofree char *wanted =
        g_strconcat(function ? function : "*", metric_name ? "." : "", metric_name, NULL);
    g_autofree char *near = pl_suggest(wanted, titles, SUGGESTIONS);
    if (!titles->len)
        pl_fail(error, "the file holds only budgets and shapes, which predict nothing; add laws with "
                       "`perflaw infer -o`");
    else
        pl_fail(error, "there is no law for '%s'; try %s", wanted, near ? near : (char *)titles->pdata[0]);
    return NULL;
}

/* Keeps the laws of one metric: the only one there is, or else wall time. */
static gboolean keep_one_metric(GPtrArray *laws, GError **error)
{
    const char *first = ((PlLaw *)laws->pdata[0])->metric;
    gboolean several = FALSE;
    for (guint i = 0; i < laws->len; i++)
        several |= !g_str_equal(((PlLaw *)laws->pdata[i])->metric, first);
    g_autofree gboolean *kept = g_new(gboolean, laws->len);
    for (guint i = 0; i < laws->len; i++)
        kept[i] = !several || ((PlLaw *)laws->pdata[i])->descriptor.quantity == PL_QUANTITY_WALL_TIME;
    pl_array_keep(laws, kept);
    return laws->len || pl_fail(error, "the laws are for several metrics; choose one, as with -m %s", first);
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
                    : pl_cli_predict_call(laws, operands + 2, (PlPredictOptions){ levels, budget_text, json },
                                          &error)))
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
