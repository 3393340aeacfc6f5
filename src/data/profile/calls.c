#include "data/profile/calls.h"

#include "base/error.h"

#include <math.h>
#include <unistd.h>

static double *filled(size_t count, double value)
{
    double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

PlColumn *pl_column_new(const char *name, const char *unit, size_t rows)
{
    PlColumn *column = g_new0(PlColumn, 1);
    column->name = g_strdup(name);
    column->unit = g_strdup(unit);
    column->values = filled(rows, NAN);
    return column;
}

void pl_column_free(PlColumn *column)
{
    g_free(column->name);
    g_free(column->values);
    g_free(column->unit);
    g_clear_pointer(&column->labels, g_ptr_array_unref);
    g_clear_pointer(&column->thresholds, g_array_unref);
    g_free(column);
}

gboolean pl_calls_fit_in_memory(const char *function, size_t rows, size_t columns, GError **error)
{
    static gsize memory;
    if (g_once_init_enter(&memory))
        g_once_init_leave(&memory, (gsize)sysconf(_SC_PHYS_PAGES) * (gsize)sysconf(_SC_PAGESIZE));
    return (double)rows * (double)columns * sizeof(double) <= (double)memory ||
           pl_fail(error,
                   "%zu calls of %s, with %zu columns, need more memory than this machine has; record with a "
                   "smaller --keep",
                   rows, function, columns);
}

PlCalls *pl_calls_new(const char *function, size_t rows)
{
    PlCalls *calls = g_new0(PlCalls, 1);
    calls->function = g_strdup(function);
    calls->total_calls = calls->rows = rows;
    calls->weights = filled(rows, 1);
    calls->metrics = g_ptr_array_new_with_free_func((GDestroyNotify)pl_column_free);
    calls->features = g_ptr_array_new_with_free_func((GDestroyNotify)pl_column_free);
    return calls;
}

void pl_calls_free(PlCalls *calls)
{
    if (!calls)
        return;
    g_free(calls->function);
    g_free(calls->location);
    g_free(calls->weights);
    g_ptr_array_unref(calls->metrics);
    g_ptr_array_unref(calls->features);
    g_free(calls);
}

GPtrArray *pl_calls_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_calls_free);
}

static PlColumn *add_column(GPtrArray *columns, size_t rows, const char *name, const char *unit)
{
    PlColumn *column = pl_column_new(name, unit, rows);
    g_ptr_array_add(columns, column);
    return column;
}

PlColumn *pl_calls_add_metric(PlCalls *calls, const char *name, const char *unit)
{
    return add_column(calls->metrics, calls->rows, name, unit);
}

PlColumn *pl_calls_add_feature(PlCalls *calls, const char *name)
{
    return add_column(calls->features, calls->rows, name, NULL);
}

gboolean pl_column_is_input(const PlColumn *feature)
{
    return !g_str_equal(feature->name, PL_REFERENCE_LOOP);
}

gboolean pl_calls_have_inputs(const PlCalls *calls)
{
    return calls->features->len > (pl_column_find(calls->features, PL_REFERENCE_LOOP) != NULL);
}

PlColumn *pl_column_find(const GPtrArray *columns, const char *name)
{
    for (guint i = 0; i < columns->len; i++) {
        PlColumn *column = columns->pdata[i];
        if (g_str_equal(column->name, name))
            return column;
    }
    return NULL;
}

GHashTable *pl_columns_by_name(const GPtrArray *columns)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = columns ? columns->len : 0; i--;)
        g_hash_table_insert(index, ((PlColumn *)columns->pdata[i])->name, columns->pdata[i]);
    return index;
}

GHashTable *pl_calls_by_function(const GPtrArray *functions)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = functions ? functions->len : 0; i--;)
        g_hash_table_insert(index, ((PlCalls *)functions->pdata[i])->function, functions->pdata[i]);
    return index;
}
