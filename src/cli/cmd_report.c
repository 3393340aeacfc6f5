#include "base/error.h"
#include "base/save.h"
#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/hosts.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/shown_names.h"
#include "cli/sources.h"
#include "cli/versions.h"
#include "data/profile/profile.h"
#include "present/report/html.h"
#include "present/shared/verdict_words.h"

#include <math.h>
#include <string.h>

#define DEFAULT_OUTPUT "perflaw.html"

static char **patterns, **metric_lists, *output_path, *baseline_path, *tolerance_text, *source_folder;

static const GOptionEntry options[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
      "The page to write, or - for stdout (default: " DEFAULT_OUTPUT ")", "FILE.html" },
    { "against", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path, "Compare with a profile, a table or a law file",
      "OLD" },
    { "tolerance", 0, 0, G_OPTION_ARG_STRING, &tolerance_text,
      "With --against, how much a cost may grow (default: 10%)", "PERCENT" },
    { "source", 0, 0, G_OPTION_ARG_FILENAME, &source_folder,
      "Put the findings' lines of source in the page, from the files under this folder", "FOLDER" },
    { "function", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &patterns, "Only these functions: a name or a glob",
      "PATTERN" },
    { "metrics", 'm', 0, G_OPTION_ARG_STRING_ARRAY, &metric_lists,
      "Only these metrics; in a table, the columns that hold costs", "METRIC,..." },
    { 0 },
};

static gboolean has_measurement(const GPtrArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        const PlCalls *calls = functions->pdata[i];
        for (guint j = 0; j < calls->metrics->len; j++) {
            for (size_t row = 0; row < calls->rows; row++) {
                if (!isnan(((const PlColumn *)calls->metrics->pdata[j])->values[row]))
                    return TRUE;
            }
        }
    }
    return FALSE;
}

static GPtrArray *open_profiles(char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)pl_profile_free);
    for (; *paths; paths++) {
        if (!pl_cli_is_profile(*paths))
            continue;
        PlProfile *profile = pl_cli_open_profile(*paths, error);
        if (!profile)
            return NULL;
        g_ptr_array_add(profiles, profile);
    }
    return g_steal_pointer(&profiles);
}

static gboolean write_page(const PlReport *report, const char *path, GError **error)
{
    pl_cli_progress("Writing %s", path);
    g_autofree char *page = pl_report_html(report, error);
    pl_cli_progress_end();
    if (!page)
        return FALSE;
    if (g_str_equal(path, "-")) {
        fputs(page, stdout);
        return TRUE;
    }
    if (!pl_save_text(path, page, error))
        return FALSE;
    guint laws = report->version.contracts->len;
    g_autofree char *size = g_format_size(strlen(page));
    g_autofree char *verdicts = report->baseline ? pl_check_summary(report->baseline->check) : NULL;
    pl_cli_say("wrote %u law%s to %s (%s)", laws, laws == 1 ? "" : "s", path, size);
    if (verdicts)
        pl_cli_say("against %s: %s", baseline_path, verdicts);
    return TRUE;
}

static gboolean have_same_bytes(const char *path, const char *other_path)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    g_autoptr(GMappedFile) other =
        g_file_test(other_path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(other_path, FALSE, NULL) : NULL;
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    g_autoptr(GBytes) other_bytes = other ? g_mapped_file_get_bytes(other) : NULL;
    return bytes && other_bytes && g_bytes_equal(bytes, other_bytes);
}

static gboolean write_comparison(PlReport report, PlVersion old, double tolerance, const char *path,
                                 GError **error)
{
    g_autoptr(GPtrArray) profiles = open_profiles((char *[]){ baseline_path, NULL }, error);
    if (!profiles)
        return FALSE;
    pl_cli_progress("Comparing with %s", baseline_path);
    g_autoptr(PlCheck) check = pl_check(old, report.version, (PlCheckOptions){ .tolerance = tolerance });
    g_autoptr(GPtrArray) diffs = pl_diff(old, report.version, check->comparisons, tolerance);
    report.baseline = &(PlBaseline){ .name = baseline_path,
                                     .profile = profiles->len ? profiles->pdata[0] : NULL,
                                     .version = old,
                                     .check = check,
                                     .diffs = diffs,
                                     .is_same_file = !report.inputs[1] &&
                                                     have_same_bytes(baseline_path, report.inputs[0]) };
    return write_page(&report, path, error);
}

/* A recording without calls still gets a page, with its samples, its totals and what was skipped. */
static gboolean infer_any_laws(PlLoadedVersion *version, char *const *metrics, GError **error)
{
    if (!version->contracts && !has_measurement(version->functions))
        version->contracts = pl_contract_array_new();
    return pl_cli_infer_version(version, metrics, error);
}

static gboolean load_versions(PlLoadedVersion *old, PlLoadedVersion *new, char *const *operands,
                              char *const *metrics, GError **error)
{
    if (baseline_path &&
        (!pl_cli_load_version_laws(old, baseline_path, metrics, error) ||
         !pl_cli_load_version_calls(old, (char *[]){ baseline_path, NULL }, metrics, new, error) ||
         !pl_cli_load_version_totals(old, (char *[]){ baseline_path, NULL }, metrics, patterns, error)))
        return FALSE;
    if (!pl_cli_load_version_calls(new, operands, metrics, old, error) ||
        !(baseline_path
              ? pl_cli_load_version_totals(new, operands, metrics, patterns, error) &&
                    pl_cli_match_versions(old, new, patterns, error) && infer_any_laws(old, metrics, error)
              : pl_cli_keep_functions(new->functions, patterns, error)))
        return FALSE;
    return infer_any_laws(new, metrics, error);
}

static gboolean make_report(char *const *operands, GError **error)
{
    char *const *inputs = *operands ? operands : (char *[]){ PL_DEFAULT_PROFILE, NULL };
    const char *path = output_path ? output_path : DEFAULT_OUTPUT;
    double tolerance = 0;
    if (!pl_cli_parse_tolerance(tolerance_text, &tolerance, error) ||
        !pl_cli_check_output("-o", path, inputs, error) ||
        !pl_cli_check_output("-o", path, (char *[]){ baseline_path, NULL }, error))
        return FALSE;
    if (source_folder && !g_file_test(source_folder, G_FILE_TEST_IS_DIR))
        return pl_fail(
            error,
            "--source takes the folder that the program's source is under, such as `.`; '%s' is no folder",
            source_folder);
    g_autoptr(PlLedger) ledger = pl_ledger_new();
    g_auto(PlLoadedVersion) old = { 0 }, new = { 0 };
    pl_cli_want_from_fleets((PlMergeOptions){ .patterns = patterns });
    g_auto(GStrv) metrics = pl_cli_split_names(metric_lists);
    new.ledger = pl_cli_wants_findings(patterns, metrics) ? ledger : NULL;
    g_autoptr(GPtrArray) profiles =
        load_versions(&old, &new, operands, metrics, error) ? open_profiles(inputs, error) : NULL;
    if (!profiles)
        return FALSE;
    for (guint i = 0; profiles->len && i < pl_cli_host_notes()->len; i++)
        g_ptr_array_insert(((PlProfile *)profiles->pdata[0])->notes, (gint)i,
                           g_strdup(pl_cli_host_notes()->pdata[i]));
    PlReport report = { .inputs = inputs,
                        .profiles = profiles,
                        .version = pl_version_of(&new),
                        .short_names = pl_cli_short_names(),
                        .ledger = ledger,
                        .source_folder = source_folder };
    return baseline_path ? write_comparison(report, pl_version_of(&old), tolerance, path, error)
                         : write_page(&report, path, error);
}

static int run(char **operands, char **program)
{
    if (program) {
        pl_cli_say("report reads profiles or tables; record first, with `perflaw record -- PROGRAM`");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    return make_report(operands, &error) ? PL_EXIT_OK : pl_cli_fail(error);
}

const PlCommand pl_cmd_report = {
    .name = "report",
    .summary = "Write the findings, laws, plots and call graph as one HTML page",
    .operands = "[INPUT...]",
    .description = "Writes one HTML page that loads nothing else, so it can be attached to a bug or kept "
                   "from a CI run. Each INPUT is read as `perflaw infer` does, and the default is "
                   "calls.perflaw. The page holds function names, source paths, the recorded command line "
                   "and the features of sampled calls, and with --source some of your code; consider that "
                   "before you share it.\n" PL_URL_DESCRIPTION,
    .examples = "# The last recording, as perflaw.html\n"
                "perflaw report\n"
                "# With the lines that the findings point to\n"
                "perflaw report --source .\n"
                "# What has changed since the laws were stored\n"
                "perflaw report -o report.html --against app.laws new.perflaw",
    .options = options,
    .run = run,
};
