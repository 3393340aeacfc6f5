#include "data/import/pool.h"

#include "base/error.h"
#include "data/law/text.h"
#include "data/profile/label_index.h"

#include <math.h>
#include <string.h>

/* One function's calls from several inputs. */
typedef struct {
    PlCalls *calls;
    GHashTable *metrics, *features; /* PlColumn *, by name */
    PlLabelIndex *labels;
} Pool;

/* Copies @part to the rows of @pooled from @first on. Numbers that join labels become labels. */
static void copy_labels(const Pool *pool, PlColumn *pooled, size_t first, const PlColumn *part, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        double value = part->values[row];
        if (isnan(value))
            continue;
        g_autofree char *number = part->labels ? NULL : pl_number_text(value, PL_ALL_DIGITS);
        pooled->values[first + row] = pl_label_index_value(
            pool->labels, pooled, part->labels ? part->labels->pdata[(guint)value] : number);
    }
}

/* Leaves in @pooled what holds for the calls of both. */
static void merge_descriptors(PlDescriptor *pooled, const PlDescriptor *part)
{
    pooled->is_noisy |= part->is_noisy;
    pooled->follows_speed |= part->follows_speed;
    pooled->may_be_negative |= part->may_be_negative;
    pooled->resolution = MAX(pooled->resolution, part->resolution);
    pooled->is_per_run &= part->is_per_run;
    pooled->is_known_at_end |= part->is_known_at_end;
    pooled->origin |= part->origin;
}

static gboolean add_columns(const Pool *pool, GHashTable *by_name, const GPtrArray *columns, GError **error)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *part = columns->pdata[i];
        PlColumn *pooled = g_hash_table_lookup(by_name, part->name);
        if (!pooled)
            g_hash_table_insert(by_name, part->name,
                                pooled = pl_calls_add_column(pool->calls, part->name, &part->descriptor));
        if (g_strcmp0(pooled->descriptor.unit, part->descriptor.unit) != 0)
            return pl_fail(error,
                           "the inputs measure %s in different kinds of unit; give it in each header, as in "
                           "`%s (ms)`",
                           part->name, part->name);
        merge_descriptors(&pooled->descriptor, &part->descriptor);
        if (part->labels)
            pl_column_make_labels(pooled);
    }
    return TRUE;
}

static void copy_columns(const Pool *pool, GHashTable *by_name, size_t first, const GPtrArray *columns,
                         size_t rows)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *part = columns->pdata[i];
        PlColumn *pooled = g_hash_table_lookup(by_name, part->name);
        if (pooled->labels)
            copy_labels(pool, pooled, first, part, rows);
        else if (rows)
            memcpy(pooled->values + first, part->values, rows * sizeof(double));
        if (part->thresholds && !pooled->thresholds)
            pooled->thresholds = g_array_copy(part->thresholds);
    }
}

static PlCalls *pool_function(const GPtrArray *parts, GError **error)
{
    size_t rows = 0, first = 0;
    for (guint i = 0; i < parts->len; i++)
        rows += ((PlCalls *)parts->pdata[i])->rows;
    g_autoptr(PlCalls) pooled = pl_calls_new(((PlCalls *)parts->pdata[0])->function, rows);
    g_autoptr(GHashTable) metrics = pl_columns_by_name(NULL), features = pl_columns_by_name(NULL);
    g_autoptr(PlLabelIndex) labels = pl_label_index_new();
    Pool pool = { pooled, metrics, features, labels };
    pooled->total_calls = 0;
    pooled->runs = g_ptr_array_ref(((PlCalls *)parts->pdata[0])->runs);
    pooled->provenance = g_new(PlProvenance, rows);
    for (guint i = 0; i < parts->len; i++) {
        const PlCalls *part = parts->pdata[i];
        if (!add_columns(&pool, metrics, part->metrics, error) ||
            !add_columns(&pool, features, part->features, error))
            return NULL;
    }
    for (guint i = 0; i < parts->len; i++) {
        const PlCalls *part = parts->pdata[i];
        copy_columns(&pool, metrics, first, part->metrics, part->rows);
        copy_columns(&pool, features, first, part->features, part->rows);
        for (size_t row = 0; row < part->rows; row++, first++) {
            pooled->weights[first] = part->weights[row];
            pooled->provenance[first] = pl_calls_provenance(part, row);
        }
        pooled->total_calls = MIN(pooled->total_calls + part->total_calls, PL_MOST_CALLS);
        pooled->is_program |= part->is_program;
        pooled->calls_is_lower_bound |= part->calls_is_lower_bound;
        pooled->total_ns = part->total_ns && (!i || pooled->total_ns) ? pooled->total_ns + part->total_ns : 0;
        if (!pooled->location)
            pooled->location = g_strdup(part->location);
    }
    return g_steal_pointer(&pooled);
}

/* Appends the runs of @input to @runs, and makes its calls refer to them there. */
static void move_to_runs(GPtrArray *runs, const GPtrArray *input)
{
    guint32 first = runs->len;
    const GPtrArray *own = input->len ? ((const PlCalls *)input->pdata[0])->runs : NULL;
    for (guint i = 0; own && i < own->len; i++)
        g_ptr_array_add(runs, pl_run_ref(own->pdata[i]));
    for (guint i = 0; i < input->len; i++) {
        PlCalls *calls = input->pdata[i];
        g_ptr_array_unref(calls->runs);
        calls->runs = g_ptr_array_ref(runs);
        if (!first)
            continue;
        PlProvenance *moved = g_new(PlProvenance, calls->rows);
        for (size_t row = 0; row < calls->rows; row++) {
            moved[row] = pl_calls_provenance(calls, row);
            moved[row].run += first;
        }
        g_free(calls->provenance);
        calls->provenance = moved;
    }
}

GPtrArray *pl_pool_inputs(const GPtrArray *inputs, GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) parts_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) runs = pl_runs_new();
    for (guint i = 0; i < inputs->len; i++) {
        move_to_runs(runs, inputs->pdata[i]);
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
