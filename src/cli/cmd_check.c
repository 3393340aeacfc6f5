#include "base/error.h"
#include "base/save.h"
#include "cli/check_program.h"
#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/output.h"
#include "cli/recording.h"
#include "cli/shown_names.h"
#include "cli/versions.h"
#include "data/law/predict.h"
#include "present/json/verdict.h"
#include "present/terminal/verdict.h"

/* Pauses double up to this many seconds, since a busy neighbour stays for a while. */
enum { DEFAULT_RETRIES = 4, LONGEST_PAUSE = 16 };

static char *tolerance_text, *junit_path, *markdown_path, *profile_path, **features, **labels, **each;
static gboolean json, shape_only, strict;
static int retries = DEFAULT_RETRIES;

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
    { "retries", 0, 0, G_OPTION_ARG_INT, &retries,
      "Rerun the program if a busy machine could explain a failure (default: 4 times)", "N" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &profile_path, "Keep the program's profile", "PROFILE" },
    { "feature", 0, 0, G_OPTION_ARG_STRING_ARRAY, &features, "Also read this from the program", "PATH" },
    PL_EACH_OPTION(&each),
    PL_LABEL_OPTION(&labels),
    { 0 },
};

static gboolean save_reports(const PlCheck *check, const char *laws_path, GError **error)
{
    g_autofree char *junit = junit_path ? pl_check_junit(check, laws_path) : NULL;
    g_autofree char *markdown = markdown_path ? pl_cli_shortened(pl_check_markdown(check)) : NULL;
    return (!junit || pl_save_text(junit_path, junit, error)) &&
           (!markdown || pl_save_text(markdown_path, markdown, error));
}

static int conclude(const PlCheck *check, const char *laws_path)
{
    if (json) {
        pl_cli_print_json(stdout, pl_check_json(check));
    } else {
        g_autofree char *text = pl_check_text(check);
        pl_cli_print_text(stdout, text);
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

static gboolean machine_could_explain(const PlCheck *check)
{
    for (guint i = 0; i < check->counts[PL_STATUS_BROKEN]; i++) {
        const PlVerdict *verdict = check->verdicts->pdata[i];
        if (!pl_law_is_noisy(verdict->contract->law))
            return FALSE;
        for (guint j = 0; j < verdict->reasons->len; j++) {
            const PlReason *reason = verdict->reasons->pdata[j];
            gboolean few_calls_suffice = reason->kind == PL_REASON_TAIL ||
                                         reason->kind == PL_REASON_MIXTURE ||
                                         (reason->kind == PL_REASON_BUDGET && reason->share < 0.5);
            if (reason->effect == PL_EFFECT_WORSE && reason->ratio > PL_BEYOND_MACHINE_NOISE &&
                !few_calls_suffice)
                return FALSE;
        }
    }
    return check->counts[PL_STATUS_BROKEN] > 0;
}

static GPtrArray *gather_calls(GPtrArray *contracts, char **inputs, char **program)
{
    if (program)
        return pl_cli_record_contracts(
            contracts, (PlCheckedProgram){ program, profile_path, features, labels, each, json });
    g_autoptr(GError) error = NULL;
    PlLoadedVersion laws = { .contracts = contracts }, calls = { 0 };
    if (!pl_cli_load_version_calls(&calls, inputs, NULL, &laws, &error) ||
        !pl_cli_match_versions(&laws, &calls, NULL, &error)) {
        pl_cli_fail(error);
        pl_loaded_version_clear(&calls);
    }
    return calls.functions;
}

/* One look at the calls. */
typedef struct {
    GPtrArray *functions;
    PlCheck *check; /* NULL if there were none to be had. */
} Attempt;

static void attempt_clear(Attempt *attempt)
{
    g_clear_pointer(&attempt->check, pl_check_free);
    g_clear_pointer(&attempt->functions, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static Attempt attempt(GPtrArray *contracts, char **inputs, char **program, PlCheckOptions settings)
{
    GPtrArray *functions = gather_calls(contracts, inputs, program);
    pl_cli_progress("Checking the calls");
    Attempt result = { functions, functions ? pl_check(contracts, functions, settings) : NULL };
    pl_cli_progress_end();
    return result;
}

static gboolean check_usage(char **operands, char **program, GError **error)
{
    if (!operands[0] || (program && (operands[1] || !*program)))
        return pl_fail(error,
                       "check takes a law file, then either inputs or a program: `perflaw check app.laws "
                       "calls.perflaw` or `perflaw check app.laws -- ./app`");
    if (!program && (profile_path || features || labels || each))
        return pl_fail(error, "--each, --label, --feature and -o need a program to record, after `--`");
    if (!pl_cli_check_output("--junit", junit_path, operands, error) ||
        !pl_cli_check_output("--markdown", markdown_path, operands, error))
        return FALSE;
    return retries >= 0 || pl_fail(error, "--retries takes a number from 0 up");
}

static int run(char **operands, char **program)
{
    g_autoptr(GError) error = NULL;
    PlCheckOptions settings = { .shape_only = shape_only };
    if (!check_usage(operands, program, &error) ||
        !pl_cli_parse_tolerance(tolerance_text, &settings.tolerance, &error))
        return pl_cli_fail(error);
    g_autoptr(PlLawFile) file = pl_cli_load_law_file(operands[0], &error);
    if (!file)
        return pl_cli_fail(error);
    g_auto(Attempt) last = attempt(file->contracts, operands + 1, program, settings);
    if (!last.check)
        return PL_EXIT_FAILED;
    for (int retry = 0, seconds = 1; program && retry < retries && machine_could_explain(last.check);
         retry++) {
        const PlLaw *worst = ((const PlVerdict *)last.check->verdicts->pdata[0])->contract->law;
        pl_cli_say("%s.%s failed, but a busy machine could explain that; running again in %ds (%d of %d)",
                   worst->function, worst->metric, seconds, retry + 1, retries);
        g_usleep((gulong)seconds * G_USEC_PER_SEC);
        seconds = MIN(2 * seconds, LONGEST_PAUSE);
        g_auto(Attempt) next = attempt(file->contracts, operands + 1, program, settings);
        /* A program that has used up its input must not pass by doing nothing. */
        if (!next.check || next.check->counts[PL_STATUS_UNTESTED] > last.check->counts[PL_STATUS_UNTESTED])
            break;
        attempt_clear(&last);
        last = (Attempt){ g_steal_pointer(&next.functions), g_steal_pointer(&next.check) };
    }
    return conclude(last.check, operands[0]);
}

const PlCommand pl_cmd_check = {
    .name = "check",
    .summary = "Test calls against stored laws, budgets and shapes",
    .operands = "LAWS [INPUT... | -- PROGRAM [ARGUMENT...]]",
    .description =
        "Tests each law, budget and shape in the law file LAWS, and says which are broken, and for what "
        "inputs. The calls may have other inputs than those that the laws came from. A law is broken only by "
        "a change that is both significant and past the tolerance.\n"
        "With PROGRAM, it records the functions and metrics that LAWS names. Otherwise it reads each INPUT "
        "as `perflaw infer` does. Timings hold only on the machine that made the laws, or with "
        "`--shape-only`; the metrics blocks, alloc and io have no noise, and so suit a shared machine.",
    .examples = "# Run a program, and fail if it has become slower\n"
                "perflaw check app.laws -- ./program\n"
                "# In CI, with a test report\n"
                "perflaw check --strict --junit laws.xml app.laws new.perflaw",
    .statuses = "0 Nothing is broken.\n"
                "1 A law, budget or shape is broken.\n"
                "2 Nothing could be tested, the program failed, or an input or option is wrong.",
    .options = options,
    .run = run,
};
