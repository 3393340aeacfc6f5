#include "data/import/benchmark_rows.h"

#include "data/law/text.h"
#include "data/profile/guess.h"
#include "data/profile/label_index.h"

#include <math.h>

void pl_benchmark_rows_add(json_t *rows, const char *function, json_t *metrics, json_t *features)
{
    if (!json_object_get(rows, function))
        json_object_set_new(rows, function, json_array());
    json_array_append_new(json_object_get(rows, function),
                          json_pack("{so sO}", "metrics", metrics, "features", features));
}

void pl_benchmark_set_feature(json_t *features, const char *name, const char *text)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *own = pl_feature_name_apart(name);
    if (*text)
        json_object_set_new(features, own, *end || !isfinite(number) ? json_string(text) : json_real(number));
}

static double label_value(PlLabelIndex *labels, PlColumn *column, const json_t *value)
{
    g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                                  : pl_number_text(json_number_value(value), PL_ALL_DIGITS);
    return pl_label_index_value(labels, column, text);
}

static void add_columns(PlCalls *calls, GHashTable *features, json_t *entry)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(entry, "metrics"), name, value) {
        if (!pl_column_find(calls->metrics, name))
            pl_calls_add_metric(calls, name, NULL);
    }
    json_object_foreach (json_object_get(entry, "features"), name, value) {
        PlColumn *column = g_hash_table_lookup(features, name);
        if (!column)
            g_hash_table_insert(features, (char *)name, column = pl_calls_add_feature(calls, name));
        if (json_is_string(value) && !column->labels)
            column->labels = g_ptr_array_new_with_free_func(g_free);
    }
}

static void fill_row(PlLabelIndex *labels, const GPtrArray *columns, size_t row, const json_t *values)
{
    for (guint i = 0; i < columns->len; i++) {
        PlColumn *column = columns->pdata[i];
        const json_t *value = json_object_get(values, column->name);
        if (value)
            column->values[row] =
                column->labels ? label_value(labels, column, value) : json_number_value(value);
    }
}

GPtrArray *pl_benchmark_rows_calls(json_t *rows)
{
    GPtrArray *all = pl_calls_array_new();
    const char *function;
    json_t *own, *entry;
    json_object_foreach (rows, function, own) {
        PlCalls *calls = pl_calls_new(function, json_array_size(own));
        g_autoptr(GHashTable) features = pl_columns_by_name(NULL);
        g_autoptr(PlLabelIndex) labels = pl_label_index_new();
        size_t row;
        json_array_foreach (own, row, entry)
            add_columns(calls, features, entry);
        json_array_foreach (own, row, entry) {
            fill_row(labels, calls->metrics, row, json_object_get(entry, "metrics"));
            fill_row(labels, calls->features, row, json_object_get(entry, "features"));
        }
        g_ptr_array_add(all, calls);
    }
    return all;
}
