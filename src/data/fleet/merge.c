#include "data/fleet/merge.h"

#include "base/error.h"
#include "base/names.h"
#include "data/fleet/merging.h"
#include "data/profile/packing.h"
#include "data/profile/schema.h"

enum { MOST_TRIES = 4 };

static void run_free(gpointer data)
{
    g_clear_pointer(&((PlMergedRun *)data)->run, pl_run_unref);
    g_free(data);
}

static void merging_clear(PlMerging *merging)
{
    pl_database_free(merging->database);
    json_decref(merging->sums.programs);
    json_decref(merging->sums.labels);
    g_hash_table_unref(merging->by_name);
    g_ptr_array_unref(merging->functions);
    g_hash_table_unref(merging->frames);
    g_hash_table_unref(merging->runs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlMerging, merging_clear)

static void put_function(PlMerging *merging, const PlStoredFunction *function)
{
    g_autofree guint8 *thresholds = g_malloc(PL_PACKED_SIZE(function->thresholds->len));
    size_t size = pl_pack((const double *)function->thresholds->data, function->thresholds->len, thresholds);
    pl_merging_put(merging, "INSERT INTO functions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "itttiiirrbi",
                   function->id, function->name, function->location, function->left_out, function->calls,
                   function->measured, (gint64)function->calls_is_lower_bound, function->total_ns,
                   function->least_weight, thresholds, size, (gint64)function->code);
    pl_merging_put(merging, "INSERT INTO loading VALUES (?, ?, ?, ?)", "irrr", function->id,
                   function->loading.loaded, function->loading.distinct, function->loading.reread);
}

static gboolean fill_tables(PlMerging *merging, PlMergeOptions options, GError **error)
{
    g_autofree char *create = pl_schema_create("main");
    if (!pl_query_script(merging->database, "BEGIN", error) ||
        !pl_query_script(merging->database, create, error) || !pl_merge_facts(merging, error) ||
        !pl_merge_functions(merging, error))
        return FALSE;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < merging->functions->len; i++)
        if (pl_function_is_chosen(options.patterns, ((PlStoredFunction *)merging->functions->pdata[i])->name))
            g_ptr_array_add(wanted, merging->functions->pdata[i]);
    if (!pl_merge_columns(merging, wanted, error) ||
        (!options.counts_only && !pl_merge_calls(merging, wanted, error)) ||
        !pl_merge_stacks(merging, error) || !pl_merge_runs(merging, error))
        return FALSE;
    for (guint i = 0; i < merging->functions->len; i++)
        put_function(merging, merging->functions->pdata[i]);
    return !merging->failure || pl_fail(error, "cannot merge the profiles of %s: %s",
                                        pl_engine_url(merging->engine)->text, merging->failure);
}

static PlProfile *merge_once(const PlSelection *selection, PlMergeOptions options, GError **error)
{
    const char *name = pl_engine_url(selection->engine)->text;
    g_auto(PlMerging) merging = {
        .selection = selection,
        .engine = selection->engine,
        .database = pl_database_new_temporary(name),
        .functions = g_ptr_array_new_with_free_func((GDestroyNotify)pl_stored_function_free),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .frames = g_hash_table_new(NULL, NULL),
        .runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, run_free),
    };
    PlProfile *profile = pl_selection_check_rows(selection, error) && fill_tables(&merging, options, error)
                             ? pl_profile_of_database(g_steal_pointer(&merging.database), name, error)
                             : NULL;
    if (!profile)
        return NULL;
    profile->fleet = g_memdup2(&merging.sums, sizeof merging.sums);
    profile->fleet->fingerprint = selection->fingerprint;
    merging.sums = (PlFleetSums){ 0 };
    for (guint i = 0; options.counts_only && i < profile->functions->len; i++) {
        PlStoredFunction *function = profile->functions->pdata[i];
        function->stored = ((const PlStoredFunction *)merging.functions->pdata[function->id - 1])->stored;
    }
    return profile;
}

PlProfile *pl_fleet_merge(PlSelection *selection, PlMergeOptions options, GError **error)
{
    for (int try = 0; try < MOST_TRIES; try++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(PlProfile) profile = merge_once(selection, options, &failure);
        gboolean is_same = TRUE;
        if ((profile || pl_engine_outcome(selection->engine) == PL_ENGINE_ANSWERED) &&
            !pl_selection_recheck(selection, &is_same, error))
            return NULL;
        if (is_same && failure)
            g_propagate_error(error, g_steal_pointer(&failure));
        if (is_same)
            return g_steal_pointer(&profile);
    }
    pl_fail(error,
            "the profiles of %s keep changing as they are read; check that the clocks of its shards agree",
            pl_engine_url(selection->engine)->text);
    return NULL;
}
