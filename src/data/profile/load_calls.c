/* Turns a profile's packed rows into calls in columns. */
#include "data/profile/context.h"
#include "data/profile/database.h"
#include "data/profile/guess.h"
#include "data/profile/packing.h"
#include "data/profile/profile.h"
#include "data/profile/schema.h"

#include <math.h>

typedef struct {
    const PlProfile *profile;
    const PlStoredFunction *function;
    PlCalls *calls, *context;
    PlColumn **columns; /* by position; NULL for those not wanted */
    double *values;
    gboolean *is_outlier; /* by row */
    size_t row;
} Loading;

static gpointer copy_label(gconstpointer label, gpointer unused)
{
    (void)unused;
    return g_strdup(label);
}

static PlColumn *add_column(const Loading *loading, const PlStoredColumn *stored)
{
    PlRole role = stored->descriptor.role;
    if (role == PL_ROLE_METRIC)
        return pl_calls_add_column(loading->calls, stored->name, &stored->descriptor);
    gboolean is_feature = pl_role_is_feature(role);
    PlCalls *calls = is_feature ? loading->calls : loading->context;
    if (!calls || !stored->was_read || role == PL_ROLE_HAS_CALLEES)
        return NULL;
    PlColumn *column = pl_calls_add_column(calls, stored->name, &stored->descriptor);
    pl_read_feature_name(&column->descriptor, stored->name);
    if (column->labels)
        g_ptr_array_extend(column->labels, stored->labels, copy_label, NULL);
    else if (is_feature && loading->function->thresholds->len)
        column->thresholds = g_array_ref(loading->function->thresholds);
    return column;
}

static gboolean read_provenance(sqlite3_stmt *row, const Loading *loading)
{
    guint64 id = sqlite3_column_int64(row, 3);
    if (id >= loading->profile->threads->len)
        return FALSE;
    const PlStoredThread *thread = &g_array_index(loading->profile->threads, PlStoredThread, id);
    loading->calls->provenance[loading->row] = (PlProvenance){
        .run = thread->run,
        .thread = thread->tid,
        .start_ns = MAX((gint64)pl_query_count(row, 4) - thread->run_start_ns, 0),
        .index = sqlite3_column_type(row, 5) == SQLITE_NULL ? -1 : (gint64)pl_query_count(row, 5),
    };
    return TRUE;
}

static gboolean read_call(sqlite3_stmt *row, gpointer data)
{
    Loading *loading = data;
    const GPtrArray *stored = loading->function->columns;
    const guint8 *packed = sqlite3_column_blob(row, 2);
    if (loading->row == loading->calls->rows || !read_provenance(row, loading) ||
        !pl_unpack(packed, sqlite3_column_bytes(row, 2), loading->values, stored->len))
        return FALSE;
    gboolean has_callees = FALSE;
    for (guint i = 0; i < stored->len; i++) {
        PlRole role = ((const PlStoredColumn *)stored->pdata[i])->descriptor.role;
        PlColumn *column = loading->columns[i];
        double value = loading->values[i];
        has_callees |= role == PL_ROLE_HAS_CALLEES && value == 1;
        if (!column)
            continue;
        if (column->labels && !isnan(value) &&
            (value < 0 || value >= column->labels->len || value != floor(value)))
            return FALSE;
        column->values[loading->row] =
            role >= PL_ROLE_CALLEE_CALLS && has_callees && isnan(value) ? 0 : value;
    }
    /* An outlier was sure to be kept, so it stands only for the calls that it was measured for. */
    double weight = MAX(pl_query_amount(row, 0), 1);
    loading->is_outlier[loading->row] = sqlite3_column_int(row, 1);
    loading->calls->weights[loading->row] =
        loading->is_outlier[loading->row] ? weight : MAX(weight, loading->function->least_weight);
    loading->row++;
    return TRUE;
}

/* A sample's weights add up to the calls only on average, but the calls are known (Hajek's ratio estimator).
 * Calls that are missing go to the rows that were kept by chance. No row stands for less than itself. */
static void calibrate_weights(const Loading *loading)
{
    PlCalls *calls = loading->calls;
    double sum = 0, by_chance = 0, rows = (double)calls->rows,
           wanted = fmax((double)calls->total_calls, rows);
    for (size_t row = 0; row < calls->rows; row++) {
        sum += calls->weights[row];
        by_chance += loading->is_outlier[row] ? 0 : calls->weights[row];
    }
    for (size_t row = 0; row < calls->rows && sum != wanted; row++) {
        double *weight = &calls->weights[row];
        if (sum > wanted)
            *weight = 1 + (*weight - 1) * (wanted - rows) / (sum - rows);
        else if (!by_chance || !loading->is_outlier[row])
            *weight += *weight * (wanted - sum) / (by_chance ? by_chance : sum);
    }
    for (size_t row = 0; loading->context && row < calls->rows; row++)
        loading->context->weights[row] = calls->weights[row];
}

static gboolean subtract_left_out(sqlite3_stmt *row, gpointer data)
{
    PlCalls *calls = data;
    calls->total_calls -= MIN(pl_query_count(row, 0), calls->total_calls);
    calls->total_ns -= fmin(pl_query_amount(row, 1), calls->total_ns);
    return TRUE;
}

PlCalls *pl_profile_calls(PlProfile *profile, const PlStoredFunction *function, PlCalls **context,
                          GError **error)
{
    if (!pl_calls_fit_in_memory(function->name, function->stored, function->columns->len, error)) {
        g_prefix_error(error, "%s: ", profile->path);
        return NULL;
    }
    g_autoptr(PlCalls) calls = pl_calls_new(function->name, function->stored);
    g_autoptr(PlCalls) others = context ? pl_calls_new(function->name, function->stored) : NULL;
    g_autofree PlColumn **columns = g_new(PlColumn *, function->columns->len);
    g_autofree double *values = g_new(double, function->columns->len);
    g_autofree gboolean *is_outlier = g_new0(gboolean, function->stored);
    Loading loading = { profile, function, calls, others, columns, values, is_outlier, 0 };
    calls->runs = g_ptr_array_ref(profile->runs);
    calls->provenance = g_new0(PlProvenance, function->stored);
    calls->location = g_strdup(function->location);
    calls->total_calls = function->calls;
    calls->calls_is_lower_bound = function->calls_is_lower_bound;
    calls->total_ns = function->total_ns;
    for (guint i = 0; i < function->columns->len; i++)
        columns[i] = add_column(&loading, function->columns->pdata[i]);
    if (!pl_query(profile->database,
                  "SELECT weight, is_outlier, packed, thread, start_ns, call_index FROM calls"
                  " WHERE function = ? AND " PL_CALL_COUNTS " ORDER BY start_ns, slot",
                  function->id, read_call, &loading, error) ||
        !pl_query(
            profile->database,
            "SELECT calls, total_ns FROM run_totals JOIN runs ON id = run WHERE function = ? AND is_left_out",
            function->id, subtract_left_out, calls, error))
        return NULL;
    calibrate_weights(&loading);
    if (context)
        *context = g_steal_pointer(&others);
    return g_steal_pointer(&calls);
}

GPtrArray *pl_profile_load_calls(const char *path, GError **error)
{
    g_autoptr(PlProfile) profile = pl_profile_open(path, error);
    return profile ? pl_profile_all_calls(profile, error) : NULL;
}

static void weigh_sampled_runs(PlCalls *calls, const PlFleetSums *fleet)
{
    const PlRun *run = calls->runs->pdata[calls->provenance->run];
    calls->total_calls =
        MAX(json_integer_value(json_object_get(fleet->programs, run->program)), (gint64)calls->rows);
    for (size_t row = 0; row < calls->rows; row++)
        calls->weights[row] = (double)calls->total_calls / (double)calls->rows;
}

GPtrArray *pl_profile_all_calls(PlProfile *profile, GError **error)
{
    g_autoptr(GPtrArray) all = pl_calls_array_new();
    g_autoptr(PlCalls) runs = pl_runs_table(profile->runs);
    for (guint i = 0; i < profile->functions->len; i++) {
        const PlStoredFunction *function = profile->functions->pdata[i];
        if (!function->calls)
            continue;
        g_autoptr(PlCalls) callees = NULL;
        PlCalls *calls = pl_profile_calls(profile, function, &callees, error);
        if (!calls)
            return NULL;
        pl_add_context_features(calls, callees, runs);
        g_ptr_array_add(all, calls);
    }
    g_auto(GStrv) metrics = g_strsplit(g_hash_table_lookup(profile->facts, "metrics") ?: "", ",", -1);
    guint functions = all->len;
    pl_add_program_calls(all, runs, (const char *const *)metrics);
    for (guint i = functions; profile->fleet && i < all->len; i++)
        weigh_sampled_runs(all->pdata[i], profile->fleet);
    return g_steal_pointer(&all);
}
