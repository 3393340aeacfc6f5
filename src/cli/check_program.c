#include "cli/check_program.h"

#include "base/names.h"
#include "capture/record/metric_names.h"
#include "cli/cli.h"
#include "cli/law_names.h"
#include "cli/recording.h"
#include "cli/shown_names.h"
#include "data/law/contract.h"
#include "data/profile/context.h"
#include "data/profile/guess.h"
#include "data/profile/profile.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static gboolean record(const GPtrArray *contracts, PlCheckedProgram program, const char *path)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    g_autoptr(GPtrArray) features = g_ptr_array_new();
    g_autoptr(GPtrArray) callees = g_ptr_array_new_with_free_func(g_free);
    PlRecordOptions options = { .command = program.command,
                                .path = path,
                                .labels = (const char *const *)program.labels };
    for (guint i = 0; i < contracts->len; i++) {
        const PlLaw *law = ((const PlContract *)contracts->pdata[i])->law;
        PlMetric metric = PL_METRIC_TIME;
        if (!pl_metric_find(law->metric, &metric))
            continue;
        options.metrics |= PL_METRIC_BIT(metric);
        if (!pl_names_program(law->function))
            g_ptr_array_add(patterns, law->function);
        g_autoptr(GPtrArray) named = pl_law_features(law);
        for (guint j = 0; j < named->len; j++) {
            char *callee = pl_counted_callee(named->pdata[j]);
            if (callee) {
                g_ptr_array_add(callees, callee);
                g_ptr_array_add(patterns, callee);
            }
            /* The search for features cannot guess a cast. */
            if (pl_guess_feature(named->pdata[j]).origin & PL_ORIGIN_CAST)
                g_ptr_array_add(features, named->pdata[j]);
        }
    }
    if (!options.metrics) {
        pl_cli_say("the laws are for no metric that perflaw records; check them against a table");
        return FALSE;
    }
    for (char **feature = program.features; feature && *feature; feature++)
        g_ptr_array_add(features, *feature);
    pl_names_drop_repeats(patterns);
    pl_names_drop_repeats(features);
    g_ptr_array_add(patterns, NULL);
    g_ptr_array_add(features, NULL);
    options.patterns = patterns->len > 1 ? (const char *const *)patterns->pdata : NULL;
    options.features = (const char *const *)features->pdata;

    int status = 0, own_stdout = program.spare_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    if (own_stdout >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    gboolean recorded = pl_cli_record(options, (PlSweepRequest){ .each = program.each }, &status);
    if (own_stdout >= 0) {
        dup2(own_stdout, STDOUT_FILENO);
        close(own_stdout);
    }
    if (recorded && status != 0)
        pl_cli_say("%s ended with status %d, so the calls of that run were not checked; if that is expected, "
                   "use `perflaw "
                   "record`, then check the profile",
                   program.command[0], status);
    return recorded && status == 0;
}

GPtrArray *pl_cli_record_contracts(const GPtrArray *contracts, PlCheckedProgram program)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = program.path ? NULL : g_dir_make_tmp("perflaw-XXXXXX", &error);
    if (error) {
        pl_cli_fail(error);
        return NULL;
    }
    g_autofree char *path =
        folder ? g_build_filename(folder, PL_DEFAULT_PROFILE, NULL) : g_strdup(program.path);
    GPtrArray *functions = record(contracts, program, path) ? pl_profile_load_calls(path, &error) : NULL;
    if (error)
        pl_cli_fail(error);
    if (functions) {
        pl_cli_note_profile_at(path);
        pl_cli_expand_law_names_from_calls(contracts, functions);
    }
    if (folder) {
        g_remove(path);
        g_rmdir(folder);
    }
    return functions;
}
