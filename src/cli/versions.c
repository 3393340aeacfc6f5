#include "cli/versions.h"

#include "analysis/check/check.h"
#include "base/arrays.h"
#include "base/names.h"
#include "cli/contracts.h"
#include "cli/inputs.h"
#include "cli/law_names.h"
#include "cli/laws.h"
#include "cli/totals.h"
#include "data/import/table.h"

void pl_loaded_version_clear(PlLoadedVersion *version)
{
    g_clear_pointer(&version->contracts, g_ptr_array_unref);
    g_clear_pointer(&version->functions, g_ptr_array_unref);
    g_clear_pointer(&version->totals, g_ptr_array_unref);
}

static PlLaw *law_at(const PlLoadedVersion *version, guint index)
{
    return ((const PlContract *)version->contracts->pdata[index])->law;
}

gboolean pl_cli_load_version_laws(PlLoadedVersion *version, const char *path, char *const *metrics,
                                  GError **error)
{
    /* A pipe, as from `<(git show main:app.laws)`, can be read only once, so it must be a law file. */
    gboolean regular = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    gboolean surely_laws =
        g_str_has_suffix(path, ".laws") || (!regular && g_file_test(path, G_FILE_TEST_EXISTS));
    g_autoptr(PlLawFile) file =
        surely_laws || regular ? pl_cli_load_law_file(path, surely_laws ? error : NULL) : NULL;
    if (!file)
        return !surely_laws;
    version->contracts = g_ptr_array_ref(file->contracts);
    g_autofree gboolean *kept = g_new(gboolean, version->contracts->len);
    for (guint i = 0; i < version->contracts->len; i++)
        kept[i] = pl_cli_wants_metric(metrics, law_at(version, i)->metric);
    pl_array_keep(version->contracts, kept);
    version->totals = g_ptr_array_ref(file->totals);
    for (guint i = version->totals->len; i--;)
        if (!pl_cli_wants_metric(metrics, ((const PlTotals *)version->totals->pdata[i])->metric))
            g_ptr_array_remove_index(version->totals, i);
    return TRUE;
}

gboolean pl_cli_load_version_calls(PlLoadedVersion *version, char *const *paths, char *const *metrics,
                                   const PlLoadedVersion *other, GError **error)
{
    if (version->contracts)
        return TRUE;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; other->contracts && i < other->contracts->len; i++)
        g_ptr_array_add(known, law_at(other, i)->metric);
    pl_names_drop_repeats(known);
    g_ptr_array_add(known, NULL);
    version->functions =
        pl_cli_load_inputs(paths, metrics ? metrics : (char **)known->pdata, version->ledger, error);
    return version->functions != NULL;
}

/* Where the version keeps the name of each of its laws' or calls' function. */
static char **name_at(const PlLoadedVersion *version, guint index)
{
    return version->functions ? &((PlCalls *)version->functions->pdata[index])->function
                              : &law_at(version, index)->function;
}

static guint name_count(const PlLoadedVersion *version)
{
    return version->functions ? version->functions->len : version->contracts->len;
}

/* NULL if it has none or several. */
static const char *only_function(const PlLoadedVersion *version)
{
    for (guint i = 1; i < name_count(version); i++) {
        gboolean is_aside = version->functions && ((PlCalls *)version->functions->pdata[i])->is_on_request;
        if (!is_aside && !g_str_equal(*name_at(version, i), *name_at(version, 0)))
            return NULL;
    }
    return name_count(version) ? *name_at(version, 0) : NULL;
}

static gboolean keep_functions(PlLoadedVersion *version, char *const *patterns, GError **error)
{
    if (version->functions)
        return pl_cli_keep_functions(version->functions, patterns, error);
    g_autofree gboolean *kept = g_new(gboolean, version->contracts->len);
    for (guint i = 0; i < version->contracts->len; i++)
        kept[i] = pl_function_is_chosen(patterns, law_at(version, i)->function);
    pl_array_keep(version->contracts, kept);
    return TRUE;
}

static void expand_short_names(PlLoadedVersion *version, const PlLoadedVersion *other)
{
    if (!version->contracts)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < name_count(other); i++)
        g_ptr_array_add(names, *name_at(other, i));
    pl_cli_expand_law_names(version->contracts, names);
}

/* A program is wanted in one version if it is in the other. */
static void request_programs(PlLoadedVersion *version, const PlLoadedVersion *other)
{
    for (guint i = 0; version->functions && i < version->functions->len; i++) {
        PlCalls *calls = version->functions->pdata[i];
        for (guint k = 0; calls->is_on_request && k < name_count(other); k++)
            calls->is_on_request =
                !g_str_equal(*name_at(other, k), calls->function) ||
                (other->functions && ((PlCalls *)other->functions->pdata[k])->is_on_request);
    }
}

gboolean pl_cli_match_versions(PlLoadedVersion *old, PlLoadedVersion *new, char *const *patterns,
                               GError **error)
{
    expand_short_names(old, new);
    expand_short_names(new, old);
    request_programs(old, new);
    request_programs(new, old);
    gboolean old_is_nameless = g_strcmp0(only_function(old), PL_TABLE_FUNCTION) == 0;
    PlLoadedVersion *first = old_is_nameless ? new : old, *second = old_is_nameless ? old : new;
    if (!keep_functions(first, patterns, error))
        return FALSE;
    const char *function = only_function(first);
    if (function && g_strcmp0(only_function(second), PL_TABLE_FUNCTION) == 0) {
        for (guint i = 0; i < name_count(second); i++) {
            g_free(*name_at(second, i));
            *name_at(second, i) = g_strdup(function);
        }
    }
    return keep_functions(second, patterns, error);
}

gboolean pl_cli_infer_version(PlLoadedVersion *version, char *const *metrics, GError **error)
{
    g_autoptr(GPtrArray) laws =
        version->contracts ? NULL : pl_cli_infer_laws(version->functions, metrics, error);
    if (laws)
        version->contracts = pl_contracts_of_laws(laws, version->functions);
    return version->contracts != NULL;
}

gboolean pl_cli_load_version_totals(PlLoadedVersion *version, char *const *paths, char *const *metrics,
                                    char *const *patterns, GError **error)
{
    if (patterns)
        g_clear_pointer(&version->totals, g_ptr_array_unref);
    return patterns || version->totals || (version->totals = pl_cli_load_totals(paths, metrics, TRUE, error));
}
