#include "base/error.h"
#include "base/save.h"
#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/inputs.h"
#include "formats/table.h"
#include "report/verdict.h"

static char *tolerance_text, *junit_path, *markdown_path;
static gboolean json, shape_only, strict;

static const GOptionEntry options[] = {
    { "tolerance", 0, 0, G_OPTION_ARG_STRING, &tolerance_text, "How much a cost may grow (default: 10%)",
      "PERCENT" },
    { "shape-only", 0, 0, G_OPTION_ARG_NONE, &shape_only,
      "Allow all timings one common speed factor, as on another machine", NULL },
    { "strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Return 2 if any law could not be tested", NULL },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the verdicts as JSON", NULL },
    { "junit", 0, 0, G_OPTION_ARG_FILENAME, &junit_path, "Also write them as JUnit XML", "FILE" },
    { "markdown", 0, 0, G_OPTION_ARG_FILENAME, &markdown_path, "Also write a summary for a pull request",
      "FILE" },
    { 0 },
};

/* A table that names no function is about the only one that the laws name. */
static void name_lone_table(const GPtrArray *functions, const GPtrArray *contracts)
{
    PlCalls *calls = functions->len == 1 ? functions->pdata[0] : NULL;
    if (!calls || !g_str_equal(calls->function, PL_TABLE_FUNCTION))
        return;
    const char *function = ((const PlContract *)contracts->pdata[0])->law->function;
    for (guint i = 1; i < contracts->len; i++) {
        if (!g_str_equal(((const PlContract *)contracts->pdata[i])->law->function, function))
            return;
    }
    g_free(calls->function);
    calls->function = g_strdup(function);
}

static gboolean save_reports(const PlCheck *check, const char *laws_path, GError **error)
{
    g_autofree char *junit = junit_path ? pl_check_junit(check, laws_path) : NULL;
    g_autofree char *markdown = markdown_path ? pl_check_markdown(check) : NULL;
    return (!junit || pl_save_text(junit_path, junit, error)) &&
           (!markdown || pl_save_text(markdown_path, markdown, error));
}

static int conclude(const PlCheck *check, const char *laws_path)
{
    if (json) {
        pl_cli_print_json(pl_check_json(check));
    } else {
        g_autofree char *text = pl_check_text(check);
        fputs(text, stdout);
    }
    fflush(stdout);
    g_autoptr(GError) error = NULL;
    if (!save_reports(check, laws_path, &error))
        return pl_cli_fail(error);
    guint untested = check->counts[PL_STATUS_UNTESTED];
    if (check->counts[PL_STATUS_BROKEN])
        return PL_EXIT_BROKEN;
    if (untested < check->verdicts->len && !(strict && untested))
        return PL_EXIT_OK;
    pl_cli_say("%s of %s could be tested", untested == check->verdicts->len ? "no law" : "not every law",
               laws_path);
    return PL_EXIT_FAILED;
}

static int run(char **operands, char **program)
{
    if (!operands[0] || program) {
        pl_cli_say(
            "check takes a law file, then either inputs or a program: `perflaw check app.laws calls.perflaw` "
            "or `perflaw check app.laws -- ./app`");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    PlCheckOptions settings = { .shape_only = shape_only };
    if (!pl_cli_parse_tolerance(tolerance_text, &settings.tolerance, &error))
        return pl_cli_fail(error);
    g_autoptr(PlLawFile) file = pl_cli_load_law_file(operands[0], &error);
    if (!file)
        return pl_cli_fail(error);
    g_auto(GStrv) metrics = pl_cli_contract_metrics(file->contracts);
    g_autoptr(GPtrArray) functions = pl_cli_load_inputs(operands + 1, metrics, &error);
    if (!functions)
        return pl_cli_fail(error);
    name_lone_table(functions, file->contracts);
    pl_cli_progress("Checking %s", operands[0]);
    g_autoptr(PlCheck) check = pl_check(file->contracts, functions, settings);
    pl_cli_progress_end();
    return conclude(check, operands[0]);
}

const PlCommand pl_cmd_check = {
    .name = "check",
    .summary = "Test calls against stored laws, budgets and shapes",
    .operands = "LAWS [INPUT... | -- PROGRAM [ARGUMENT...]]",
    .options = options,
    .run = run,
};
