#include "formats/pool.h"

#include "base/error.h"
#include "law/text.h"

#include <math.h>
#include <string.h>

static guint find_or_add_label(PlColumn *column, GHashTable *indices, const char *label)
{
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(indices, label));
    if (!index) {
        g_ptr_array_add(column->labels, g_strdup(label));
        index = column->labels->len;
        g_hash_table_insert(indices, column->labels->pdata[index - 1], GUINT_TO_POINTER(index));
    }
    return index - 1;
}

/* Copies @part to the rows of @pooled from @first on. Numbers that join labels become labels. */
static void copy_labels(PlColumn *pooled, size_t first, const PlColumn *part, size_t rows)
{
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < pooled->labels->len; i++)
        g_hash_table_insert(indices, pooled->labels->pdata[i], GUINT_TO_POINTER(i + 1));
    for (size_t row = 0; row < rows; row++) {
        double value = part->values[row];
        if (isnan(value))
            continue;
        g_autofree char *number = part->labels ? NULL : pl_number_text(value, PL_ALL_DIGITS);
        pooled->values[first + row] =
            find_or_add_label(pooled, indices, part->labels ? part->labels->pdata[(guint)value] : number);
    }
}

static void copy_column(PlColumn *pooled, size_t first, const PlColumn *part, size_t rows)
{
    if (pooled->labels)
        copy_labels(pooled, first, part, rows);
    else if (rows)
        memcpy(pooled->values + first, part->values, rows * sizeof(double));
    if (part->thresholds && !pooled->thresholds)
        pooled->thresholds = g_array_copy(part->thresholds);
}

static gboolean add_columns(PlCalls *pooled, const PlCalls *part, GError **error)
{
    for (guint i = 0; i < part->metrics->len; i++) {
        const PlColumn *metric = part->metrics->pdata[i],
                       *known = pl_column_find(pooled->metrics, metric->name);
        if (!known)
            pl_calls_add_metric(pooled, metric->name, metric->unit);
        else if (!g_str_equal(known->unit, metric->unit))
            return pl_fail(error,
                           "the inputs measure %s in different kinds of unit; give it in each header, as in "
                           "`%s (ms)`",
                           metric->name, metric->name);
    }
    for (guint i = 0; i < part->features->len; i++) {
        const PlColumn *feature = part->features->pdata[i];
        PlColumn *column = pl_column_find(pooled->features, feature->name);
        column = column ? column : pl_calls_add_feature(pooled, feature->name);
        if (feature->labels && !column->labels)
            column->labels = g_ptr_array_new_with_free_func(g_free);
    }
    return TRUE;
}

static void copy_columns(GPtrArray *pooled, size_t first, const GPtrArray *columns, size_t rows)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *column = columns->pdata[i];
        copy_column(pl_column_find(pooled, column->name), first, column, rows);
    }
}

static PlCalls *pool_function(const GPtrArray *parts, GError **error)
{
    size_t rows = 0, first = 0;
    for (guint i = 0; i < parts->len; i++)
        rows += ((PlCalls *)parts->pdata[i])->rows;
    g_autoptr(PlCalls) pooled = pl_calls_new(((PlCalls *)parts->pdata[0])->function, rows);
    pooled->total_calls = 0;
    for (guint i = 0; i < parts->len; i++) {
        if (!add_columns(pooled, parts->pdata[i], error))
            return NULL;
    }
    for (guint i = 0; i < parts->len; i++) {
        const PlCalls *part = parts->pdata[i];
        copy_columns(pooled->metrics, first, part->metrics, part->rows);
        copy_columns(pooled->features, first, part->features, part->rows);
        for (size_t row = 0; row < part->rows; row++)
            pooled->weights[first++] = part->weights[row];
        pooled->total_calls += part->total_calls;
        pooled->calls_is_lower_bound |= part->calls_is_lower_bound;
        pooled->total_ns = part->total_ns && (!i || pooled->total_ns) ? pooled->total_ns + part->total_ns : 0;
        if (!pooled->location)
            pooled->location = g_strdup(part->location);
    }
    return g_steal_pointer(&pooled);
}

GPtrArray *pl_pool_inputs(const GPtrArray *inputs, GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) parts_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < inputs->len; i++) {
        gsize count = 0;
        g_autofree PlCalls **input = (PlCalls **)g_ptr_array_steal(inputs->pdata[i], &count);
        for (gsize j = 0; j < count; j++) {
            GPtrArray *parts = g_hash_table_lookup(parts_by_name, input[j]->function);
            if (!parts) {
                g_ptr_array_add(functions, parts = pl_calls_array_new());
                g_hash_table_insert(parts_by_name, input[j]->function, parts);
            }
            g_ptr_array_add(parts, input[j]);
        }
    }
    g_autoptr(GPtrArray) all = pl_calls_array_new();
    for (guint i = 0; i < functions->len; i++) {
        GPtrArray *parts = functions->pdata[i];
        PlCalls *pooled = parts->len == 1 ? g_ptr_array_steal_index(parts, 0) : pool_function(parts, error);
        if (!pooled)
            return NULL;
        g_ptr_array_add(all, pooled);
        g_ptr_array_set_size(parts, 0);
    }
    return g_steal_pointer(&all);
}
