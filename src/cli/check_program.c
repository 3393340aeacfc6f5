#include "cli/check_program.h"

#include "base/names.h"
#include "capture/record/metric_names.h"
#include "cli/cli.h"
#include "cli/law_names.h"
#include "cli/recording.h"
#include "cli/totals.h"
#include "data/law/contract.h"
#include "data/profile/context.h"
#include "data/profile/guess.h"
#include "data/profile/profile.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* What one recording is to hold. */
typedef struct {
    guint32 metrics;
    GPtrArray *patterns; /* empty for the whole program */
    GPtrArray *features;
    gboolean sizes;
} Wanted;

static Wanted wanted_new(void)
{
    return (Wanted){ 0, g_ptr_array_new_null_terminated(0, NULL, TRUE),
                     g_ptr_array_new_null_terminated(0, NULL, TRUE), FALSE };
}

static void wanted_clear(Wanted *wanted)
{
    g_ptr_array_unref(wanted->patterns);
    g_ptr_array_unref(wanted->features);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wanted, wanted_clear)

static guint32 metric_bit(const char *name)
{
    PlMetric metric = PL_METRIC_TIME;
    return pl_metric_find(name, &metric) ? PL_METRIC_BIT(metric) : 0;
}

/* @callees owns the names of those that laws count. */
static void want_law(Wanted *wanted, const PlLaw *law, GPtrArray *callees)
{
    if (!metric_bit(law->metric))
        return;
    wanted->metrics |= metric_bit(law->metric);
    if (!pl_names_program(law->function))
        g_ptr_array_add(wanted->patterns, law->function);
    g_autoptr(GPtrArray) named = pl_law_features(law);
    for (guint i = 0; i < named->len; i++) {
        char *callee = pl_counted_callee(named->pdata[i]);
        if (callee) {
            g_ptr_array_add(callees, callee);
            g_ptr_array_add(wanted->patterns, callee);
        }
        wanted->sizes |= g_str_equal(named->pdata[i], PL_CALL_TOUCHED);
        /* The search for features cannot guess a cast. */
        if (pl_guess_feature(named->pdata[i]).origin & PL_ORIGIN_CAST)
            g_ptr_array_add(wanted->features, named->pdata[i]);
    }
}

static gboolean record(Wanted wanted, PlCheckedProgram program, const char *path)
{
    for (char **feature = program.features; feature && *feature; feature++)
        g_ptr_array_add(wanted.features, *feature);
    pl_names_drop_repeats(wanted.patterns);
    pl_names_drop_repeats(wanted.features);
    PlRecordOptions options = { .command = program.command,
                                .path = path,
                                .labels = (const char *const *)program.labels,
                                .metrics = wanted.metrics,
                                .simulates = program.simulates,
                                .no_sizes = program.simulates && !wanted.sizes && !program.path,
                                .patterns =
                                    wanted.patterns->len ? (const char *const *)wanted.patterns->pdata : NULL,
                                .features =
                                    wanted.features->len ? (const char *const *)wanted.features->pdata : NULL,
                                .sampling = wanted.patterns->len ? PL_SAMPLING_OFF : PL_SAMPLING_IF_ALLOWED };
    int status = 0, own_stdout = program.spare_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    if (own_stdout >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (program.input_at >= 0)
        lseek(STDIN_FILENO, program.input_at, SEEK_SET);
    gboolean recorded = pl_cli_record(options, program.sweep, &status);
    if (own_stdout >= 0) {
        dup2(own_stdout, STDOUT_FILENO);
        close(own_stdout);
    }
    if (recorded && status != 0)
        pl_cli_say("%s ended with status %d, so the calls of that run were not checked; if that is expected, "
                   "use `perflaw record`, then check the profile",
                   program.command[0], status);
    return recorded && status == 0;
}

/* Adds to the calls of @new, if it wants any, and replaces its totals. */
static gboolean load(PlLoadedVersion *new, const char *path, gboolean may_be_whole, GError **error)
{
    GPtrArray *functions = new->functions ? pl_profile_load_calls(path, error) : NULL;
    if (functions)
        g_ptr_array_extend_and_steal(new->functions, functions);
    else if (new->functions)
        return FALSE;
    g_autoptr(GPtrArray) totals =
        pl_cli_load_totals((char *[]){ (char *)path, NULL }, NULL, may_be_whole, error);
    if (!totals)
        return FALSE;
    g_clear_pointer(&new->totals, g_ptr_array_unref);
    new->totals = g_steal_pointer(&totals);
    return TRUE;
}

static gboolean record_into(PlLoadedVersion *new, Wanted wanted, PlCheckedProgram program, gboolean is_whole)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = program.path ? NULL : g_dir_make_tmp("perflaw-XXXXXX", &error);
    g_autofree char *path =
        folder ? g_build_filename(folder, PL_DEFAULT_PROFILE, NULL) : g_strdup(program.path);
    gboolean is_done = path && record(wanted, program, path) && load(new, path, is_whole, &error);
    if (error)
        pl_cli_fail(error);
    if (folder) {
        g_remove(path);
        g_rmdir(folder);
    }
    return is_done;
}

gboolean pl_cli_record_totals(PlLoadedVersion *new, guint32 metrics, PlCheckedProgram program)
{
    g_auto(Wanted) whole = wanted_new();
    whole.metrics = metrics;
    return record_into(new, whole, program, TRUE);
}

gboolean pl_cli_record_laws(PlLoadedVersion *new, PlVersion laws, PlCheckedProgram program)
{
    g_auto(Wanted) named = wanted_new();
    g_autoptr(GPtrArray) callees = g_ptr_array_new_with_free_func(g_free);
    guint32 whole_metrics = 0;
    for (guint i = 0; i < laws.totals->len; i++) {
        const PlTotals *totals = laws.totals->pdata[i];
        whole_metrics |= totals->is_whole ? metric_bit(totals->metric) : 0;
    }
    for (guint i = 0; i < laws.contracts->len; i++) {
        const PlLaw *law = ((const PlContract *)laws.contracts->pdata[i])->law;
        if (!(whole_metrics & metric_bit(law->metric)) || (!law->calls && !pl_names_program(law->function)))
            want_law(&named, law, callees);
    }
    if (!named.metrics && !whole_metrics) {
        pl_cli_say("the laws are for no metric that perflaw records; check them against a table");
        return FALSE;
    }
    /* A whole program's recording may retire a function, or spare its features, so named ones get their own.
     * Of two sets of calls, the first counts. */
    new->functions = pl_calls_array_new();
    if ((named.metrics && !record_into(new, named, program, FALSE)) ||
        (whole_metrics && !pl_cli_record_totals(new, whole_metrics, program)))
        return FALSE;
    pl_cli_expand_law_names_from_calls(laws.contracts, new->functions);
    return TRUE;
}
