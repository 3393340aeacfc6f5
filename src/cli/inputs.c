#include "cli/inputs.h"

#include "analysis/graph/graph.h"
#include "base/arrays.h"
#include "base/error.h"
#include "base/names.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "cli/shown_names.h"
#include "data/import/measurements.h"
#include "data/import/pool.h"

enum { MOST_SUGGESTIONS = 5 };

static GPtrArray *load_input(const char *path, char *const *metrics, GError **error)
{
    pl_cli_progress("Reading %s", path);
    if (pl_profile_sniff(path) || g_str_has_suffix(path, ".perflaw")) {
        pl_cli_note_profile_at(path);
        return pl_graph_load_calls(path, error);
    }
    GPtrArray *functions = pl_measurements_load(path, metrics, error);
    if (!functions && g_str_has_suffix(path, ".laws"))
        g_prefix_error(error, "a law file holds no calls; name a profile or a table here\n");
    for (guint i = 0; functions && i < functions->len; i++)
        pl_cli_note_name(((PlCalls *)functions->pdata[i])->function);
    return functions;
}

GPtrArray *pl_cli_load_inputs(char *const *paths, char *const *metrics, GError **error)
{
    static char *const default_paths[] = { PL_DEFAULT_PROFILE, NULL };
    if (!paths || !*paths) {
        paths = default_paths;
        if (!g_file_test(PL_DEFAULT_PROFILE, G_FILE_TEST_EXISTS)) {
            pl_fail(error,
                    "there is no " PL_DEFAULT_PROFILE " here; name a profile or a table, or make one with "
                    "`perflaw record -f FUNCTION -- PROGRAM`");
            return NULL;
        }
    }
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (; *paths; paths++) {
        GPtrArray *input = load_input(*paths, metrics, error);
        pl_cli_progress_end();
        if (!input)
            return NULL;
        g_ptr_array_add(inputs, input);
    }
    return pl_pool_inputs(inputs, error);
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
    if (!patterns || !*patterns)
        return TRUE;
    g_autofree gboolean *kept = g_new0(gboolean, all->len);
    for (; *patterns; patterns++) {
        gboolean found = FALSE;
        for (guint i = 0; i < all->len; i++) {
            if (pl_function_matches(*patterns, ((PlCalls *)all->pdata[i])->function))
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
