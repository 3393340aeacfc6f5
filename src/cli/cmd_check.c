#include "analysis/check/rounds.h"
#include "base/error.h"
#include "base/save.h"
#include "cli/check_base.h"
#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/output.h"
#include "cli/recording.h"
#include "cli/shown_names.h"
#include "cli/sources.h"
#include "cli/totals.h"
#include "data/law/predict.h"
#include "present/json/verdict.h"
#include "present/terminal/verdict.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* Pauses double up to this many seconds, since a busy neighbour stays for a while. */
enum { DEFAULT_RETRIES = 4, LONGEST_PAUSE = 16 };

static char *tolerance_text, *junit_path, *markdown_path, *profile_path, **features, **labels, **each, *base,
    **metric_lists;
static gboolean json, shape_only, strict, simulates;
static int retries = DEFAULT_RETRIES;

static const GOptionEntry options[] = {
    { "base", 0, 0, G_OPTION_ARG_FILENAME, &base,
      "In place of LAWS, run this older build in turn with the new one", "PROGRAM" },
    { "metrics", 'm', 0, G_OPTION_ARG_STRING_ARRAY, &metric_lists,
      "With --base, what to measure (default: time)", "METRIC,..." },
    { "tolerance", 0, 0, G_OPTION_ARG_STRING, &tolerance_text,
      "How much a cost may grow (default: 10%, or 1% with --simulate)", "PERCENT" },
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
    PL_SIMULATE_OPTION(&simulates),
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
    guint untested = check->counts[PL_STATUS_UNTESTED], missed = 0;
    for (guint i = 0; i < check->verdicts->len; i++) {
        const PlVerdict *verdict = check->verdicts->pdata[i];
        missed += verdict->status == PL_STATUS_UNTESTED && !verdict->is_covered &&
                  !verdict->contract->is_untestable;
    }
    if (check->counts[PL_STATUS_BROKEN])
        return PL_EXIT_BROKEN;
    if (untested < check->verdicts->len && !(strict && missed))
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
            gboolean few_calls_suffice =
                reason->kind == PL_REASON_TAIL ||
                (reason->kind == PL_REASON_TOTAL && verdict->excess.value < PL_LONGEST_WAIT_NS) ||
                reason->kind == PL_REASON_MIXTURE ||
                (reason->kind == PL_REASON_BUDGET && reason->share < 0.5);
            if (reason->effect == PL_EFFECT_WORSE &&
                (reason->kind == PL_REASON_POWER || reason->kind == PL_REASON_CALLS ||
                 (reason->ratio > PL_BEYOND_MACHINE_NOISE && !few_calls_suffice)))
                return FALSE;
        }
    }
    return check->counts[PL_STATUS_BROKEN] > 0 || pl_check_is_in_doubt(check);
}

static PlCheckedProgram checked_program(char **command)
{
    return (PlCheckedProgram){
        command,  profile_path, features, labels, { .each = each }, json, lseek(STDIN_FILENO, 0, SEEK_CUR),
        simulates
    };
}

static gboolean has_whole_totals(const PlLoadedVersion *laws)
{
    return laws->totals->len && ((const PlTotals *)laws->totals->pdata[0])->is_whole;
}

static int check_inputs(PlLoadedVersion *laws, char **operands, PlCheckOptions settings)
{
    g_autoptr(GError) error = NULL;
    g_auto(PlLoadedVersion) new = { 0 };
    if (!pl_cli_load_version_calls(&new, operands + 1, NULL, laws, &error) ||
        !pl_cli_match_versions(laws, &new, NULL, &error) ||
        (laws->totals->len &&
         !(new.totals = pl_cli_load_totals(operands + 1, NULL, has_whole_totals(laws), &error))))
        return pl_cli_fail(error);
    pl_cli_progress("Checking the calls");
    g_autoptr(PlCheck) check = pl_check(pl_version_of(laws), pl_version_of(&new), settings);
    pl_cli_progress_end();
    return conclude(check, operands[0]);
}

/* One look at the program. */
typedef struct {
    PlLoadedVersion new;
    PlCheck *check; /* NULL if it could not be recorded. */
} Attempt;

static void attempt_clear(Attempt *attempt)
{
    g_clear_pointer(&attempt->check, pl_check_free);
    pl_loaded_version_clear(&attempt->new);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* A whole job's totals are the mean of all @recordings so far, while single calls are those of this one. */
static Attempt attempt(const PlLoadedVersion *laws, PlCheckedProgram program, GPtrArray *recordings,
                       PlCheckOptions settings)
{
    Attempt result = { 0 };
    if (!pl_cli_record_laws(&result.new, pl_version_of(laws), program))
        return result;
    if (has_whole_totals(laws)) {
        g_ptr_array_add(recordings, result.new.totals);
        result.new.totals = pl_cli_pool_totals(recordings);
    }
    pl_cli_progress("Checking the calls");
    result.check = pl_check(pl_version_of(laws), pl_version_of(&result.new), settings);
    pl_cli_progress_end();
    return result;
}

/* What one run has read of a pipe, the next would lack. */
static gboolean has_piped_input(void)
{
    int waiting = 0;
    return lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 && !isatty(STDIN_FILENO) &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

static int check_program(const PlLoadedVersion *laws, const char *laws_path, char **command,
                         PlCheckOptions settings)
{
    PlCheckedProgram program = checked_program(command);
    g_autoptr(GPtrArray) recordings = pl_cli_recordings_new();
    int most_retries = has_whole_totals(laws) && has_piped_input() ? 0 : retries;
    g_auto(Attempt) last = attempt(laws, program, recordings, settings);
    if (!last.check)
        return PL_EXIT_FAILED;
    for (int retry = 0, seconds = 1; retry < most_retries && machine_could_explain(last.check); retry++) {
        const PlLaw *worst = ((const PlVerdict *)last.check->verdicts->pdata[0])->contract->law;
        if (last.check->counts[PL_STATUS_BROKEN])
            pl_cli_say("%s.%s failed, but a busy machine could explain that; running again in %ds (%d of %d)",
                       worst->function, worst->metric, seconds, retry + 1, retries);
        else
            pl_cli_say("the run cost more, but perhaps by chance; running again in %ds (%d of %d)", seconds,
                       retry + 1, retries);
        g_usleep((gulong)seconds * G_USEC_PER_SEC);
        seconds = MIN(2 * seconds, LONGEST_PAUSE);
        g_auto(Attempt) next = attempt(laws, program, recordings, settings);
        /* A program that has used up its input must not pass by doing nothing. */
        if (!next.check || next.check->counts[PL_STATUS_UNTESTED] > last.check->counts[PL_STATUS_UNTESTED])
            break;
        attempt_clear(&last);
        last = (Attempt){ { .functions = g_steal_pointer(&next.new.functions),
                            .totals = g_steal_pointer(&next.new.totals) },
                          g_steal_pointer(&next.check) };
    }
    return conclude(last.check, laws_path);
}

static int check_against_base(char **command, PlCheckOptions settings)
{
    g_autoptr(GError) error = NULL;
    guint32 metrics = 0;
    if (!pl_cli_parse_metrics(metric_lists, simulates, &metrics, &error) ||
        (has_piped_input() &&
         !pl_fail(
             &error,
             "standard input is a pipe, which only one run can read; `< FILE` gives every run the same")))
        return pl_cli_fail(error);
    g_auto(PlLoadedVersion) old = { 0 }, new = { 0 };
    g_autoptr(PlCheck) check =
        pl_cli_check_against_base(&old, &new, base, checked_program(command), metrics, settings);
    return check ? conclude(check, base) : PL_EXIT_FAILED;
}

static gboolean check_usage(char **operands, char **program, GError **error)
{
    if (base && (operands[0] || !program || !*program))
        return pl_fail(error, "--base takes the place of a law file, as in `perflaw check --base old/app -- "
                              "new/app ARGUMENT...`");
    if (!base && (!operands[0] || (program && (operands[1] || !*program))))
        return pl_fail(error,
                       "check takes a law file, then either inputs or a program: `perflaw check app.laws "
                       "calls.perflaw` or `perflaw check app.laws -- ./app`");
    if (!base && pl_is_url(operands[0]))
        return pl_fail(error,
                       "check takes a law file before a URL; make one with `perflaw infer -o FILE.laws`");
    if (!base && metric_lists)
        return pl_fail(error, "a law file names its own metrics; -m goes with --base, or with the `perflaw "
                              "run` that stores the laws");
    if (!program && (profile_path || features || labels || each || simulates))
        return pl_fail(error,
                       "--each, --label, --feature, --simulate and -o need a program to record, after `--`");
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
        !pl_cli_parse_tolerance(tolerance_text || !simulates ? tolerance_text : "1%", &settings.tolerance,
                                &error))
        return pl_cli_fail(error);
    if (base)
        return check_against_base(program, settings);
    g_autoptr(PlLawFile) file = pl_cli_load_law_file(operands[0], &error);
    if (!file)
        return pl_cli_fail(error);
    PlLoadedVersion laws = { .contracts = file->contracts, .totals = file->totals };
    return program ? check_program(&laws, operands[0], program, settings)
                   : check_inputs(&laws, operands, settings);
}

const PlCommand pl_cmd_check = {
    .name = "check",
    .summary = "Test a build against stored laws, or against an older build",
    .operands = "{LAWS | --base OLD} [INPUT... | -- PROGRAM [ARGUMENT...]]",
    .description =
        "Tests each law, budget and shape in the law file LAWS, and says which are broken, and for what "
        "inputs. The calls may have other inputs than those that the laws came from. A law is broken only by "
        "a change that is both significant and past the tolerance. The laws of a whole program fail only by "
        "a change that matters to the whole run, and the verdict gives the path to its cause.\n"
        "With `--base`, it runs OLD and PROGRAM in turn with the same arguments, until the verdict is clear. "
        "That is the sound way to compare times on a shared machine.\n"
        "With PROGRAM, it records the functions and metrics that LAWS names. Otherwise it reads each INPUT "
        "as `perflaw infer` does. Timings hold only on the machine that made the laws, or with "
        "`--shape-only`; the metrics blocks, alloc and io have no noise, and so suit a shared "
        "machine.\n" PL_URL_DESCRIPTION,
    .examples = "# Run a program, and fail if it has become slower\n"
                "perflaw check app.laws -- ./program\n"
                "# The same with no law file\n"
                "perflaw check --base old/program -- new/program input.txt\n"
                "# By exact counts, which catch 2% on a busy machine\n"
                "perflaw check --simulate --base old/program -- new/program input.txt\n"
                "# In CI, with a test report\n"
                "perflaw check --strict --junit laws.xml app.laws new.perflaw",
    .statuses = "0 Nothing is broken.\n"
                "1 A law, budget or shape is broken.\n"
                "2 Nothing could be tested, the program failed, or an input or option is wrong.",
    .options = options,
    .run = run,
};
