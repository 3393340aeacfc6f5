#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/inputs.h"
#include "cli/laws.h"
#include "cli/sources.h"
#include "cli/totals.h"

static char **patterns, **metric_lists, *laws_path;

static const GOptionEntry options[] = {
    { "function", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &patterns, "Only these functions: a name or a glob",
      "PATTERN" },
    { "metrics", 'm', 0, G_OPTION_ARG_STRING_ARRAY, &metric_lists,
      "Only these metrics; in a table, the columns that hold costs", "METRIC,..." },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &laws_path, "Also write the laws to a law file", "FILE.laws" },
    { 0 },
};

static int run(char **operands, char **program)
{
    if (program) {
        pl_cli_say(
            "infer reads a profile or a table; to record a program and infer its laws, use `perflaw run`");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    pl_cli_want_from_fleets((PlMergeOptions){ .patterns = patterns });
    g_auto(GStrv) metrics = pl_cli_split_names(metric_lists);
    g_autoptr(PlLedger) ledger = pl_ledger_new();
    gboolean wants_findings = pl_cli_wants_findings(patterns, metrics);
    g_autoptr(GPtrArray) all = pl_cli_load_inputs(operands, metrics, wants_findings ? ledger : NULL, &error);
    if (!all || !pl_cli_keep_functions(all, patterns, &error))
        return pl_cli_fail(error);
    g_autoptr(GPtrArray) laws = pl_cli_print_laws(stdout, all, ledger, metrics, laws_path != NULL, &error);
    g_autoptr(GPtrArray) totals =
        laws && laws_path ? pl_cli_load_totals(operands, metrics, !patterns, &error) : NULL;
    return laws && (!laws_path || (totals && pl_cli_save_laws(laws_path, laws, all, totals, &error)))
               ? PL_EXIT_OK
               : pl_cli_fail(error);
}

const PlCommand pl_cmd_infer = {
    .name = "infer",
    .summary = "Find what is slow, and infer laws, from profiles or tables",
    .operands = "[INPUT...]",
    .description =
        "For profiles of whole programs, it first prints the findings: the functions that hold the time, and "
        "how that grows with the size of the job.\n"
        "It infers a law for each function and metric: formulas for the median cost of a call, the "
        "conditions under which each applies, and the spread of calls around it. A law holds for "
        "the inputs that were seen, on the machine that ran them. It states those ranges, and how "
        "much of the variation it explains.\n"
        "An INPUT is a profile, a CSV table with one call a row, the results of a benchmarking tool, or - "
        "for standard input. The tools are Google Benchmark, hyperfine, go test, cargo bench, Criterion, "
        "Catch2, pytest-benchmark, JMH and Extra-P. Several inputs are pooled. The default is calls.perflaw. "
        "In "
        "a table, columns named after a metric hold costs, one named function holds the "
        "function's name, and the others are features.\n" PL_URL_DESCRIPTION,
    .examples = "# Keep the laws of the last recording\n"
                "perflaw infer -o app.laws\n"
                "# Pool several runs, for one function\n"
                "perflaw infer -f lookup monday.perflaw tuesday.perflaw\n"
                "# Your own measurements\n"
                "perflaw infer -m latency requests.csv",
    .options = options,
    .more_options = pl_law_options,
    .run = run,
};
