#include "data/profile/calls.h"

#include "base/error.h"
#include "data/profile/guess.h"

#include <math.h>
#include <unistd.h>

static double *filled(size_t count, double value)
{
    double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

PlColumn *pl_column_new(const char *name, const PlDescriptor *descriptor, size_t rows)
{
    PlColumn *column = g_new0(PlColumn, 1);
    column->name = g_strdup(name);
    column->descriptor = *descriptor;
    column->values = filled(rows, NAN);
    if (descriptor->role == PL_ROLE_LABEL || descriptor->role == PL_ROLE_CALLER)
        column->labels = g_ptr_array_new_with_free_func(g_free);
    return column;
}

void pl_column_make_labels(PlColumn *feature)
{
    if (feature->descriptor.role == PL_ROLE_NUMBER)
        feature->descriptor.role = PL_ROLE_LABEL;
    if (!feature->labels)
        feature->labels = g_ptr_array_new_with_free_func(g_free);
}

void pl_column_free(PlColumn *column)
{
    g_free(column->name);
    g_free(column->values);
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
    g_clear_pointer(&calls->runs, g_ptr_array_unref);
    g_free(calls->provenance);
    g_free(calls);
}

GPtrArray *pl_calls_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_calls_free);
}

static void select_columns(PlCalls *selected, const GPtrArray *columns, const size_t *rows)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *column = columns->pdata[i];
        PlColumn *copy = pl_calls_add_column(selected, column->name, &column->descriptor);
        g_clear_pointer(&copy->labels, g_ptr_array_unref);
        copy->labels = column->labels ? g_ptr_array_ref(column->labels) : NULL;
        copy->thresholds = column->thresholds ? g_array_ref(column->thresholds) : NULL;
        for (size_t row = 0; row < selected->rows; row++)
            copy->values[row] = column->values[rows[row]];
    }
}

PlCalls *pl_calls_select(const PlCalls *calls, const size_t *rows, size_t count)
{
    PlCalls *selected = pl_calls_new(calls->function, count);
    selected->location = g_strdup(calls->location);
    selected->total_calls = calls->total_calls;
    selected->calls_is_lower_bound = calls->calls_is_lower_bound;
    selected->is_program = calls->is_program;
    selected->total_ns = calls->total_ns;
    selected->runs = calls->runs ? g_ptr_array_ref(calls->runs) : NULL;
    selected->provenance = g_new(PlProvenance, count);
    for (size_t row = 0; row < count; row++) {
        selected->weights[row] = calls->weights[rows[row]];
        selected->provenance[row] = pl_calls_provenance(calls, rows[row]);
    }
    select_columns(selected, calls->metrics, rows);
    select_columns(selected, calls->features, rows);
    return selected;
}

PlProvenance pl_calls_provenance(const PlCalls *calls, size_t row)
{
    return calls->provenance ? calls->provenance[row]
                             : (PlProvenance){ .start_ns = -1, .index = (gint64)row };
}

PlColumn *pl_calls_add_column(PlCalls *calls, const char *name, const PlDescriptor *descriptor)
{
    PlColumn *column = pl_column_new(name, descriptor, calls->rows);
    g_ptr_array_add(descriptor->role == PL_ROLE_METRIC ? calls->metrics : calls->features, column);
    return column;
}

PlColumn *pl_calls_add_metric(PlCalls *calls, const char *name, const char *unit)
{
    PlDescriptor descriptor = pl_guess_metric(name, unit);
    return pl_calls_add_column(calls, name, &descriptor);
}

PlColumn *pl_calls_add_feature(PlCalls *calls, const char *name)
{
    PlDescriptor descriptor = pl_guess_feature(name);
    return pl_calls_add_column(calls, name, &descriptor);
}

static PlColumn *of_quantity(const GPtrArray *columns, PlQuantity quantity)
{
    for (guint i = 0; i < columns->len; i++)
        if (((PlColumn *)columns->pdata[i])->descriptor.quantity == quantity)
            return columns->pdata[i];
    return NULL;
}

PlColumn *pl_calls_wall_time(const PlCalls *calls)
{
    return of_quantity(calls->metrics, PL_QUANTITY_WALL_TIME);
}

PlColumn *pl_calls_threads(const PlCalls *calls)
{
    return of_quantity(calls->features, PL_QUANTITY_THREADS);
}

PlColumn *pl_calls_compiled(const PlCalls *calls)
{
    return of_quantity(calls->features, PL_QUANTITY_COMPILED);
}

PlColumn *pl_calls_feature_of_role(const PlCalls *calls, PlRole role)
{
    for (guint i = 0; i < calls->features->len; i++)
        if (((PlColumn *)calls->features->pdata[i])->descriptor.role == role)
            return calls->features->pdata[i];
    return NULL;
}

gboolean pl_column_is_input(const PlColumn *feature)
{
    return feature->descriptor.role != PL_ROLE_REFERENCE_LOOP;
}

gboolean pl_column_is_own_input(const PlColumn *feature)
{
    return pl_column_is_input(feature) &&
           !(feature->descriptor.origin & (PL_ORIGIN_CONTEXT | PL_ORIGIN_MACHINE));
}

gboolean pl_calls_have_inputs(const PlCalls *calls)
{
    for (guint i = 0; i < calls->features->len; i++) {
        const PlColumn *feature = calls->features->pdata[i];
        if (pl_column_is_input(feature) && !(feature->descriptor.origin & PL_ORIGIN_CONTEXT))
            return TRUE;
    }
    return FALSE;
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
