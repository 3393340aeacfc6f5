#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/shown_names.h"
#include "cli/sources.h"
#include "cli/versions.h"
#include "present/json/diff.h"
#include "present/terminal/diff.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { WIDTH_WITHOUT_TERMINAL = 120 };

static char **patterns, **metric_lists, *tolerance_text;
static gboolean json;

static const GOptionEntry options[] = {
    { "function", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &patterns, "Only these functions: a name or a glob",
      "PATTERN" },
    { "metrics", 'm', 0, G_OPTION_ARG_STRING_ARRAY, &metric_lists,
      "Only these metrics; in a table, the columns that hold costs", "METRIC,..." },
    { "tolerance", 0, 0, G_OPTION_ARG_STRING, &tolerance_text, "Smaller changes count as none (default: 10%)",
      "PERCENT" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the changes as JSON", NULL },
    { 0 },
};

static int output_width(void)
{
    struct winsize size = { 0 };
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : WIDTH_WITHOUT_TERMINAL;
}

static int run(char **operands, char **program)
{
    if (g_strv_length(operands) != 2 || program) {
        pl_cli_say("diff takes two profiles, tables or law files, the old one first: `perflaw diff OLD NEW`");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    double tolerance = 0;
    if (!pl_cli_parse_tolerance(tolerance_text, &tolerance, &error))
        return pl_cli_fail(error);
    pl_cli_want_from_fleets((PlMergeOptions){ .patterns = patterns });
    g_auto(GStrv) metrics = pl_cli_split_names(metric_lists);
    g_auto(PlLoadedVersion) old = { 0 }, new = { 0 };
    if (!pl_cli_load_version_laws(&old, operands[0], metrics, &error) ||
        !pl_cli_load_version_laws(&new, operands[1], metrics, &error) ||
        !pl_cli_load_version_calls(&old, (char *[]){ operands[0], NULL }, metrics, &new, &error) ||
        !pl_cli_load_version_calls(&new, operands + 1, metrics, &old, &error) ||
        !pl_cli_load_version_totals(&old, (char *[]){ operands[0], NULL }, metrics, patterns, &error) ||
        !pl_cli_load_version_totals(&new, operands + 1, metrics, patterns, &error) ||
        !pl_cli_match_versions(&old, &new, patterns, &error) ||
        !pl_cli_infer_version(&old, metrics, &error) || !pl_cli_infer_version(&new, metrics, &error))
        return pl_cli_fail(error);
    g_autoptr(GPtrArray) comparisons = pl_compare_versions(pl_version_of(&old), pl_version_of(&new), 0);
    g_autoptr(GPtrArray) diffs = pl_diff(pl_version_of(&old), pl_version_of(&new), comparisons, tolerance);
    if (!diffs->len && !comparisons->len) {
        pl_cli_say(
            "neither version has a law for those functions and metrics; leave out -f and -m to see all");
        return PL_EXIT_FAILED;
    }
    if (json) {
        pl_cli_print_json(stdout, pl_diff_json(diffs, comparisons));
    } else {
        g_autofree char *text = pl_diff_text(diffs, comparisons, output_width());
        pl_cli_print_text(stdout, text);
    }
    return PL_EXIT_OK;
}

const PlCommand pl_cmd_diff = {
    .name = "diff",
    .summary = "Compare the laws of two versions, the largest added cost first",
    .operands = "OLD NEW",
    .description =
        "Shows the laws of two versions side by side, with the inputs at which the new one is "
        "slower or faster, and where one overtakes the other. OLD and NEW are each a profile, a "
        "table or a law file. It only describes: to fail a build, use `perflaw check`.\n" PL_URL_DESCRIPTION,
    .examples = "# Two recordings\n"
                "perflaw diff old.perflaw new.perflaw\n"
                "# The laws on the main branch, and those of this one\n"
                "perflaw diff <(git show main:app.laws) app.laws",
    .options = options,
    .run = run,
};
