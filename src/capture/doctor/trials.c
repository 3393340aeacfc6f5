#include "capture/doctor/trials.h"

#include "base/error.h"
#include "capture/record/installed.h"
#include "data/profile/profile.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#define OWN_PREFIX "perflaw: "

static gboolean add_workload(GStrvBuilder *words, const PlLanguage *language, const char *workload,
                             GError **error)
{
    const PlInterpreter *interpreter = language ? language->interpreter : NULL;
    g_autofree char *file =
        pl_installed_file(interpreter ? interpreter->trial_script : "perflaw-trial", error);
    g_autofree char *command = interpreter ? g_find_program_in_path(interpreter->command) : NULL;
    if (!file)
        return FALSE;
    if (interpreter && !command)
        return pl_fail(error, "there is no %s command to try; install %s", interpreter->command,
                       interpreter->command_package);
    if (interpreter)
        g_strv_builder_add_many(words, command, interpreter->trial_option, file, NULL);
    else
        g_strv_builder_add_many(words, file, workload, NULL);
    return TRUE;
}

static gboolean run_for_figure(GStrvBuilder *builder, double *figure, GError **error)
{
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *output = NULL, *complaints = NULL;
    int status;
    if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output, &complaints, &status, error))
        return FALSE;
    char *end;
    *figure = g_ascii_strtod(output, &end);
    if (status == 0 && end != output)
        return TRUE;
    const char *cause =
        g_strstrip(complaints) + (g_str_has_prefix(complaints, OWN_PREFIX) ? strlen(OWN_PREFIX) : 0);
    return *cause ? pl_fail(error, "%.*s", (int)strcspn(cause, "\n"), cause)
                  : pl_fail(error, "its trial ended with wait status %d, and gave no figure", status);
}

static gboolean run_alone(const PlLanguage *language, const char *workload, double *figure, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    return add_workload(words, language, workload, error) && run_for_figure(words, figure, error);
}

/* A system that forbids changes to code lets the program run, with nothing recorded. */
static gboolean holds_calls(const char *path, GError **error)
{
    g_autoptr(PlProfile) profile = pl_profile_open(path, error);
    if (!profile)
        return FALSE;
    for (guint i = 0; i < profile->functions->len; i++)
        if (((const PlStoredFunction *)profile->functions->pdata[i])->calls)
            return TRUE;
    return pl_fail(error, "its trial recorded no call: %s",
                   profile->skipped->len ? ((const PlSkipped *)profile->skipped->pdata[0])->reason
                   : profile->notes->len ? (const char *)profile->notes->pdata[0]
                                         : "the cause is not known");
}

static gboolean run_recorded(const PlLanguage *language, const PlTrial *trial, double *figure, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    g_autofree char *folder = self ? g_dir_make_tmp("perflaw-doctor-XXXXXX", error) : NULL;
    if (!folder)
        return FALSE;
    g_autofree char *profile = g_build_filename(folder, "trial.perflaw", NULL);
    g_auto(GStrv) options = g_strsplit(trial->options, " ", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, self, "record", "-o", profile, NULL);
    g_strv_builder_addv(words, (const char **)options);
    if (!g_strv_contains((const char *const *)options, "--sample"))
        g_strv_builder_add(words, "--no-sample"); /* Each trial is of one technique alone. */
    g_strv_builder_add(words, "--");
    gboolean has_run = add_workload(words, language, trial->workload, error) &&
                       run_for_figure(words, figure, error) && holds_calls(profile, error);
    g_remove(profile);
    g_rmdir(folder);
    return has_run;
}

static gboolean run_trial(const PlLanguage *language, const PlTrial *trial, double *cost, GError **error)
{
    double baseline = 0, figure = 0;
    if (!run_alone(language, trial->baseline, &baseline, error) ||
        !(trial->options ? run_recorded(language, trial, &figure, error)
                         : run_alone(language, trial->workload, &figure, error)))
        return FALSE;
    *cost = fmax(figure - baseline, 0);
    return TRUE;
}

PlSuitability pl_trials_run(const PlTechnique *technique, double costs[PL_MOST_TRIALS])
{
    g_autoptr(GError) error = NULL;
    g_autofree char *part = technique->part ? pl_installed_file(technique->part, NULL) : NULL;
    if (technique->part && !part)
        pl_fail(&error, "%s is missing; install %s and build perflaw again", technique->part,
                technique->build_package);
    for (guint i = 0; i < PL_MOST_TRIALS; i++) {
        costs[i] = NAN;
        if (technique->trials[i].key && !error)
            run_trial(technique->language, &technique->trials[i], &costs[i], &error);
    }
    return (PlSuitability){ !error, error ? g_strdup(error->message) : NULL };
}
