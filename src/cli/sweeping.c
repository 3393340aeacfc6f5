#include "cli/sweeping.h"

#include "analysis/sweep/sweep.h"
#include "base/error.h"
#include "base/numbers.h"
#include "capture/record/record.h"
#include "cli/cli.h"
#include "data/profile/run.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_BUDGET "60s"

typedef struct {
    PlSweep *sweep;
    const GPtrArray *parameters;
    char **words;   /* as typed */
    GStrv command;  /* of the present run */
    char *values;   /* its values, as in "n=4 mode=fast" */
    off_t input_at; /* where standard input stood at first; -1 unless it is a file */
    gint64 started_us;
    guint runs;
    int failure;       /* the last status of a scripted run that was not 0 */
    GPtrArray *script; /* ScriptedRun * */
} Sweeping;

typedef struct {
    GStrv command;
    GArray *features;
} ScriptedRun;

static void scripted_run_free(gpointer data)
{
    ScriptedRun *run = data;
    g_strfreev(run->command);
    g_array_unref(run->features);
    g_free(run);
}

GPtrArray *pl_sweep_script_new(void)
{
    return g_ptr_array_new_with_free_func(scripted_run_free);
}

static void show_progress(const Sweeping *sweeping)
{
    g_autofree char *text =
        g_strdup_printf("run %u of at least %u: %s", sweeping->runs,
                        sweeping->runs + pl_sweep_planned(sweeping->sweep), sweeping->values);
    /* A line that is redrawn would garble the program's own output. */
    if (isatty(STDOUT_FILENO) && isatty(STDERR_FILENO))
        pl_cli_say("%s", text);
    else
        pl_cli_progress("%s", text);
}

static void set_command(Sweeping *sweeping, const guint *point)
{
    g_strfreev(sweeping->command);
    sweeping->command = g_new0(char *, g_strv_length(sweeping->words) + 1);
    for (guint i = 0; sweeping->words[i]; i++)
        sweeping->command[i] = pl_parameters_substitute(sweeping->parameters, point, sweeping->words[i]);
    GString *values = g_string_new(NULL);
    for (guint i = 0; i < sweeping->parameters->len; i++) {
        const PlParameter *parameter = sweeping->parameters->pdata[i];
        g_string_append_printf(values, "%s%s=%s", i ? " " : "", parameter->name,
                               (const char *)parameter->values->pdata[point[i]]);
    }
    g_free(sweeping->values);
    sweeping->values = g_string_free(values, FALSE);
}

static char **next_command(gpointer data, const GArray **features)
{
    Sweeping *sweeping = data;
    const guint *point =
        pl_sweep_next(sweeping->sweep, (double)(g_get_monotonic_time() - sweeping->started_us) * 1e3);
    if (!point)
        return NULL;
    set_command(sweeping, point);
    sweeping->runs++;
    show_progress(sweeping);
    if (sweeping->input_at >= 0)
        lseek(STDIN_FILENO, sweeping->input_at, SEEK_SET);
    *features = pl_sweep_features(sweeping->sweep);
    return sweeping->command;
}

static void add_to_script(const Sweeping *sweeping)
{
    ScriptedRun run = { g_strdupv(sweeping->command), pl_pairs_new() };
    const GArray *features = pl_sweep_features(sweeping->sweep);
    for (guint i = 0; i < features->len; i++)
        pl_pairs_set(run.features, g_array_index(features, PlPair, i).key,
                     g_array_index(features, PlPair, i).value);
    g_ptr_array_add(sweeping->script, g_memdup2(&run, sizeof run));
}

static char **next_scripted(gpointer data, const GArray **features)
{
    Sweeping *sweeping = data;
    if (sweeping->runs == sweeping->script->len)
        return NULL;
    ScriptedRun *run = sweeping->script->pdata[sweeping->runs++];
    g_free(*run->command);
    *run->command = g_strdup(*sweeping->words);
    if (sweeping->input_at >= 0)
        lseek(STDIN_FILENO, sweeping->input_at, SEEK_SET);
    *features = run->features;
    return run->command;
}

static void scripted_ended(gpointer data, int status, G_GNUC_UNUSED double ns)
{
    Sweeping *sweeping = data;
    sweeping->failure = status ? status : sweeping->failure;
}

/* A failure is the whole script's, since what is left would be another job. */
static gboolean record_script(PlRecordOptions options, GPtrArray *script, int *status, GError **error)
{
    Sweeping sweeping = { .words = options.command,
                          .input_at = lseek(STDIN_FILENO, 0, SEEK_CUR),
                          .script = script };
    options.sweep = &(PlCommandSource){ next_scripted, scripted_ended, &sweeping };
    gboolean is_recorded = pl_record(&options, status, error);
    *status = is_recorded && sweeping.failure ? sweeping.failure : *status;
    return is_recorded;
}

static void command_ended(gpointer data, int status, double ns)
{
    Sweeping *sweeping = data;
    if (status != 0)
        pl_cli_say("the run with %s ended with status %d, and is left out", sweeping->values, status);
    else if (sweeping->script)
        add_to_script(sweeping);
    pl_sweep_report(sweeping->sweep, status == 0 ? ns : NAN);
}

static void warn_of_piped_input(void)
{
    int waiting = 0;
    if (!isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0)
        pl_cli_say(
            "standard input is a pipe, which only one run can read; `< FILE` gives every run the same");
}

gboolean pl_cli_record_sweep(PlRecordOptions options, PlSweepRequest request, int *status, GError **error)
{
    const char *budget = request.budget ? request.budget : DEFAULT_BUDGET;
    double budget_ns = pl_typed_duration(budget);
    if (!(budget_ns > 0))
        return pl_fail(error, "--for takes a time such as 30s or 5m, not '%s'", budget);
    if (!request.each && request.budget && options.simulates)
        return pl_fail(error, "--simulate counts a whole run; leave out --for, or add --each");
    if (!request.each) {
        options.duration_us = request.budget ? (gint64)ceil(fmin(budget_ns / 1e3, 0x1p62)) : 0;
        return pl_record(&options, status, error);
    }
    if (request.script && request.script->len)
        return record_script(options, request.script, status, error);
    GPtrArray *parameters = pl_parameters_parse(request.each, options.command, error);
    g_autoptr(PlSweep) sweep = parameters ? pl_sweep_new(parameters, budget_ns, g_random_int(), error) : NULL;
    if (!sweep)
        return FALSE;
    Sweeping sweeping = { .sweep = sweep,
                          .parameters = parameters,
                          .words = options.command,
                          .script = request.script,
                          .input_at = lseek(STDIN_FILENO, 0, SEEK_CUR),
                          .started_us = g_get_monotonic_time() };
    if (sweeping.input_at < 0)
        warn_of_piped_input();
    options.sweep = &(PlCommandSource){ next_command, command_ended, &sweeping };
    gboolean is_recorded = pl_record(&options, status, error);
    if (is_recorded && pl_sweep_ran_out_of_time(sweep))
        pl_cli_say("the sweep stopped after %u runs, to keep to %s; `run --for` allows more", sweeping.runs,
                   budget);
    g_strfreev(sweeping.command);
    g_free(sweeping.values);
    return is_recorded;
}
