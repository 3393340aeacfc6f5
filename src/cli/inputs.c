#include "cli/inputs.h"

#include "analysis/findings/charge.h"
#include "base/arrays.h"
#include "base/error.h"
#include "base/names.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "cli/hosts.h"
#include "cli/shown_names.h"
#include "cli/sources.h"
#include "data/import/measurements.h"
#include "data/import/pool.h"
#include "data/profile/context.h"

enum { MOST_SUGGESTIONS = 5 };

static GPtrArray *load_profile(const char *path, PlLedger *ledger, gboolean *is_whole, GError **error)
{
    g_autoptr(PlProfile) profile = pl_cli_open_profile(path, error);
    g_autoptr(PlStacks) samples = profile ? pl_stacks_load(profile, error) : NULL;
    g_autoptr(PlGraph) graph = samples ? pl_graph_of_profile(profile, samples, error) : NULL;
    PlProfiled input = { profile, graph };
    if (!graph || (ledger && !pl_ledger_charge(ledger, input, samples, error)))
        return NULL;
    pl_cli_note_profile(profile);
    *is_whole &= pl_profile_is_of_whole_program(profile);
    return pl_graph_all_calls(input, error);
}

static GPtrArray *load_input(const char *path, char *const *metrics, PlLedger *ledger, gboolean *is_whole,
                             GError **error)
{
    if (!pl_is_url(path))
        pl_cli_progress("Reading %s", path);
    if (pl_cli_is_profile(path) || g_str_has_suffix(path, ".perflaw"))
        return load_profile(path, ledger, is_whole, error);
    *is_whole = FALSE;
    GPtrArray *functions = pl_measurements_load(path, metrics, error);
    if (!functions && g_str_has_suffix(path, ".laws"))
        g_prefix_error(error, "a law file holds no calls; name a profile or a table here\n");
    for (guint i = 0; functions && i < functions->len; i++)
        pl_cli_note_name(((PlCalls *)functions->pdata[i])->function);
    return functions;
}

/* Instructions and times have no sum. */
static gboolean check_clocks(const GPtrArray *inputs, GError **error)
{
    gboolean has_clock[2] = { FALSE, FALSE };
    for (guint i = 0; i < inputs->len; i++) {
        const GPtrArray *functions = inputs->pdata[i];
        const PlColumn *clock = functions->len ? pl_calls_wall_time(functions->pdata[0]) : NULL;
        if (clock)
            has_clock[clock->descriptor.is_noisy != 0] = TRUE;
    }
    return !has_clock[0] || !has_clock[1] ||
           pl_fail(error, "a simulated profile cannot be pooled with timings; name inputs of one kind");
}

GPtrArray *pl_cli_load_inputs(char *const *paths, char *const *metrics, PlLedger *ledger, GError **error)
{
    static char *const default_paths[] = { PL_DEFAULT_PROFILE, NULL };
    if (!paths || !*paths) {
        paths = default_paths;
        if (!g_file_test(PL_DEFAULT_PROFILE, G_FILE_TEST_EXISTS)) {
            pl_fail(error,
                    "there is no " PL_DEFAULT_PROFILE " here; name a profile or a table, or make one with "
                    "`perflaw record -- PROGRAM`");
            return NULL;
        }
    }
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    gboolean is_whole = TRUE;
    for (char *const *path = paths; *path; path++) {
        GPtrArray *input = load_input(*path, metrics, ledger, &is_whole, error);
        pl_cli_progress_end();
        if (!input)
            return NULL;
        g_ptr_array_add(inputs, input);
    }
    if (ledger)
        ledger->is_partial = !is_whole;
    g_autoptr(GPtrArray) all = check_clocks(inputs, error) ? pl_pool_inputs(inputs, error) : NULL;
    for (guint i = 0; all && i < all->len; i++) {
        PlCalls *calls = all->pdata[i];
        calls->is_on_request = calls->is_program && !(is_whole && pl_runs_differ(calls));
    }
    return all && pl_cli_judge_hosts(all, paths, error) ? g_steal_pointer(&all) : NULL;
}

static gboolean fail_to_match(const GPtrArray *all, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(names, ((PlCalls *)all->pdata[i])->function);
    g_autofree char *near = pl_suggest(pattern, names, MOST_SUGGESTIONS);
    if (near)
        return pl_fail(error, "the input has no function called '%s'; near names: %s", pattern, near);
    return pl_fail(error, "the input has no function called '%s'; leave out -f to see those that it has",
                   pattern);
}

gboolean pl_cli_keep_functions(GPtrArray *all, char *const *patterns, GError **error)
{
    g_autofree gboolean *kept = g_new0(gboolean, all->len);
    for (guint i = 0; i < all->len; i++)
        kept[i] = !(patterns && *patterns) && !((PlCalls *)all->pdata[i])->is_on_request;
    for (; patterns && *patterns; patterns++) {
        gboolean found = FALSE;
        for (guint i = 0; i < all->len; i++) {
            const PlCalls *calls = all->pdata[i];
            if (pl_function_matches(*patterns, calls->function) &&
                (!calls->is_program || pl_names_program(*patterns)))
                kept[i] = found = TRUE;
        }
        if (!found)
            return fail_to_match(all, *patterns, error);
    }
    pl_array_keep(all, kept);
    return TRUE;
}

gboolean pl_cli_wants_metric(char *const *metrics, const char *metric)
{
    for (char *const *name = metrics; name && *name; name++) {
        if (g_ascii_strcasecmp(*name, metric) == 0)
            return TRUE;
    }
    return !metrics || !*metrics;
}

gboolean pl_cli_wants_findings(char *const *patterns, char *const *metrics)
{
    return !patterns &&
           (pl_cli_wants_metric(metrics, "time") || pl_cli_wants_metric(metrics, "instructions"));
}

char **pl_cli_split_names(char *const *values)
{
    if (!values)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (; *values; values++) {
        g_auto(GStrv) parts = g_strsplit(*values, ",", -1);
        for (char **part = parts; *part; part++) {
            if (*g_strstrip(*part))
                g_strv_builder_add(names, *part);
        }
    }
    return g_strv_builder_end(names);
}
