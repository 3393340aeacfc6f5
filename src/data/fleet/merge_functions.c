/* The functions of the merged profile, with their arcs and their columns. The engine sums them by name. */
#include "data/fleet/merging.h"
#include "data/fleet/sql.h"
#include "data/profile/schema.h"

static void take_function(PlAnswer *row, gpointer data)
{
    PlMerging *merging = data;
    PlStoredFunction *function = pl_stored_function_new(merging->functions->len + 1, pl_answer_text(row));
    g_ptr_array_add(merging->functions, function);
    g_hash_table_insert(merging->by_name, function->name, function);
    function->location = g_strdup(pl_answer_optional_text(row));
    function->left_out = g_strdup(pl_answer_optional_text(row));
    function->code = (PlCodeKind)pl_answer_integer(row);
    function->calls = pl_answer_integer(row);
    function->calls_is_lower_bound = pl_answer_integer(row) != 0;
    function->measured = pl_answer_integer(row);
    function->stored = pl_answer_integer(row);
    function->total_ns = pl_answer_double(row);
    function->loading.loaded = pl_answer_double(row);
    function->loading.distinct = pl_answer_double(row);
    function->loading.reread = pl_answer_double(row);
    for (guint left = pl_answer_length(row); left; left--)
        g_array_append_vals(function->thresholds, &(double){ pl_answer_double(row) }, 1);
}

static void take_arc(PlAnswer *row, gpointer merging)
{
    const char *caller = pl_answer_optional_text(row), *callee = pl_answer_text(row),
               *line = pl_answer_optional_text(row);
    guint64 is_tail_call = pl_answer_integer(row), calls = pl_answer_integer(row),
            measured = pl_answer_integer(row);
    double total_ns = pl_answer_double(row);
    const char *enclosing = pl_answer_optional_text(row);
    pl_merging_put(merging, "INSERT INTO arcs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "tttiiriti", caller,
                   callee, line, calls, measured, total_ns, is_tail_call, enclosing, pl_answer_integer(row));
}

gboolean pl_merge_functions(PlMerging *merging, GError **error)
{
    /* Calls that nobody timed stay in arcs of their own, since their time is unknown and not 0. */
    return pl_engine_select(
               merging->engine, take_function, merging, error,
               "SELECT function, max(location), max(left_out), toUInt64(min(code)), sum(calls), "
               "toUInt64(max(calls_is_lower_bound)), sum(measured), sum(stored), sum(total_ns) AS cost, "
               "max(loaded), argMax(distinct_bytes, loaded), argMax(reread, loaded), "
               "argMax(thresholds, push) FROM functions WHERE %s GROUP BY function "
               "ORDER BY cost DESC, function",
               merging->selection->rows) &&
           pl_engine_select(
               merging->engine, take_arc, merging, error,
               "SELECT caller, callee, line, toUInt64(is_tail_call), sum(calls), sum(measured), "
               "sum(total_ns) AS cost, max(enclosing), toUInt64(max(shows_in_samples)) FROM arcs "
               "WHERE %s GROUP BY caller, callee, line, is_tail_call, total_ns > 0 "
               "ORDER BY callee, caller, line, is_tail_call, cost",
               merging->selection->rows);
}

static void take_column(PlAnswer *row, gpointer data)
{
    PlMerging *merging = data;
    PlStoredFunction *function = g_hash_table_lookup(merging->by_name, pl_answer_text(row));
    const char *name = pl_answer_text(row);
    PlDescriptor descriptor = { .role = (PlRole)pl_answer_integer(row) };
    descriptor.quantity = (PlQuantity)pl_answer_integer(row);
    const char *unit = pl_answer_text(row);
    descriptor.unit = descriptor.role == PL_ROLE_METRIC ? g_intern_string(unit) : NULL;
    descriptor.is_noisy = pl_answer_integer(row) != 0;
    descriptor.follows_speed = pl_answer_integer(row) != 0;
    descriptor.resolution = pl_answer_double(row);
    descriptor.is_per_run = pl_answer_integer(row) != 0;
    descriptor.is_known_at_end = pl_answer_integer(row) != 0;
    descriptor.origin = (PlOrigin)pl_answer_integer(row);
    if (!function)
        return;
    pl_merging_put(merging, PL_INSERT_COLUMN, "iitiD", function->id, (gint64)function->columns->len, name,
                   (gint64)1, &descriptor);
    pl_stored_function_add_column(function, name, &descriptor);
}

/* As in pool.c, a feature that is a number in one profile and a label in another is a label. Whether a call's
 * callees were totalled must come before their totals. */
gboolean pl_merge_columns(PlMerging *merging, const GPtrArray *wanted, GError **error)
{
    for (guint next = 0; next < wanted->len;) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (; next < wanted->len && names->len < PL_LONGEST_SQL_LIST; next++)
            pl_sql_text(names, names->len ? ", " : "", ((const PlStoredFunction *)wanted->pdata[next])->name);
        if (!pl_engine_select(
                merging->engine, take_column, merging, error,
                "SELECT function, descriptors.name, toUInt64(max(descriptors.role)) AS kind, "
                "toUInt64(max(descriptors.quantity)), max(descriptors.unit), "
                "toUInt64(max(descriptors.is_noisy)), "
                "toUInt64(max(descriptors.follows_speed)), max(descriptors.resolution), "
                "toUInt64(min(descriptors.is_per_run)), toUInt64(max(descriptors.is_known_at_end)), "
                "toUInt64(groupBitOr(descriptors.origin)) FROM functions ARRAY JOIN descriptors "
                "WHERE function IN (%s) AND %s "
                "GROUP BY function, descriptors.name, if(descriptors.role IN (%d, %d), %d, descriptors.role) "
                "ORDER BY function, kind IN (%d, %d), kind = %d, min(descriptors.position), "
                "descriptors.name, kind",
                names->str, merging->selection->rows, PL_ROLE_LABEL, PL_ROLE_REFERENCE_LOOP, PL_ROLE_NUMBER,
                PL_ROLE_CALLEE_CALLS, PL_ROLE_CALLEE_TIME, PL_ROLE_HAS_CALLEES))
            return FALSE;
    }
    return TRUE;
}
