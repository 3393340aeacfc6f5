#include "data/import/benchmark_rows.h"

#include "data/import/file_runs.h"
#include "data/law/text.h"
#include "data/profile/guess.h"
#include "data/profile/label_index.h"

#include <math.h>

PlBenchmarkRows *pl_benchmark_rows_new(const char *path)
{
    PlBenchmarkRows *rows = g_new(PlBenchmarkRows, 1);
    *rows = (PlBenchmarkRows){ json_object(), pl_run_of_file(path),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    return rows;
}

void pl_benchmark_rows_free(PlBenchmarkRows *rows)
{
    json_decref(rows->functions);
    pl_run_unref(rows->run);
    g_hash_table_unref(rows->descriptors);
    g_free(rows);
}

void pl_benchmark_rows_describe(PlBenchmarkRows *rows, const char *name, PlDescriptor descriptor)
{
    g_hash_table_insert(rows->descriptors, g_strdup(name), g_memdup2(&descriptor, sizeof descriptor));
}

void pl_benchmark_rows_add(PlBenchmarkRows *rows, const char *function, json_t *metrics, json_t *features)
{
    if (!json_object_get(rows->functions, function))
        json_object_set_new(rows->functions, function, json_array());
    json_array_append_new(json_object_get(rows->functions, function),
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

static char *value_text(const json_t *value)
{
    return json_is_string(value) ? g_strdup(json_string_value(value))
                                 : pl_number_text(json_number_value(value), PL_ALL_DIGITS);
}

void pl_benchmark_set_features(json_t *features, json_t *values)
{
    const char *name;
    json_t *value;
    json_object_foreach (values, name, value) {
        g_autofree char *text = json_is_boolean(value) ? g_strdup(json_is_true(value) ? "1" : "0")
                                : json_is_string(value) || json_is_number(value) ? value_text(value)
                                                                                 : NULL;
        if (text)
            pl_benchmark_set_feature(features, name, text);
    }
}

void pl_benchmark_set_metric(json_t *metrics, const char *name, double value)
{
    if (fabs(value) <= PL_LARGEST_VALUE)
        json_object_set_new(metrics, name, json_real(value));
}

json_t *pl_benchmark_time(double ns)
{
    json_t *metrics = json_object();
    pl_benchmark_set_metric(metrics, "time", ns);
    return metrics;
}

double pl_nanoseconds_in(const char *unit)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "ps", 1e-3 }, { "ns", 1 },  { "us", 1e3 },   { "µs", 1e3 },
                  { "ms", 1e6 },  { "s", 1e9 }, { "min", 60e9 }, { "hr", 3600e9 } };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_equal(unit, units[i].name))
            return units[i].ns;
    return NAN;
}

void pl_benchmark_set_run_feature(PlBenchmarkRows *rows, const char *name, const json_t *value)
{
    g_autofree char *text = json_is_string(value) || json_is_number(value) ? value_text(value) : NULL;
    if (text)
        pl_pairs_set(rows->run->features, name, text);
}

static double label_value(PlLabelIndex *labels, PlColumn *column, const json_t *value)
{
    g_autofree char *text = value_text(value);
    return pl_label_index_value(labels, column, text);
}

/* The features that have one value in all the rows. NULL if there are no rows. */
static json_t *constant_features(const PlBenchmarkRows *rows)
{
    json_t *constants = NULL, *own, *entry, *value;
    const char *function, *name;
    size_t row;
    void *next;
    json_object_foreach (rows->functions, function, own) {
        json_array_foreach (own, row, entry) {
            json_t *features = json_object_get(entry, "features");
            constants = constants ? constants : json_copy(features);
            json_object_foreach_safe (constants, next, name, value) {
                if (!json_equal(value, json_object_get(features, name)))
                    json_object_del(constants, name);
            }
        }
    }
    return constants;
}

static PlColumn *add_column(const PlBenchmarkRows *rows, PlCalls *calls, const char *name,
                            PlDescriptor guessed)
{
    const PlDescriptor *told = g_hash_table_lookup(rows->descriptors, name);
    return pl_calls_add_column(calls, name, told ? told : &guessed);
}

static void add_columns(const PlBenchmarkRows *rows, PlCalls *calls, GHashTable *features, json_t *entry)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(entry, "metrics"), name, value) {
        if (!pl_column_find(calls->metrics, name))
            add_column(rows, calls, name, pl_guess_metric(name, NULL));
    }
    json_object_foreach (json_object_get(entry, "features"), name, value) {
        PlColumn *column = g_hash_table_lookup(features, name);
        if (!column)
            g_hash_table_insert(features, (char *)name,
                                column = add_column(rows, calls, name, pl_guess_feature(name)));
        if (json_is_string(value))
            pl_column_make_labels(column);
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

static PlCalls *calls_of(const PlBenchmarkRows *rows, const char *function, json_t *entries)
{
    PlCalls *calls = pl_calls_new(function, json_array_size(entries));
    g_autoptr(GHashTable) features = pl_columns_by_name(NULL);
    g_autoptr(PlLabelIndex) labels = pl_label_index_new();
    size_t row;
    json_t *entry;
    json_array_foreach (entries, row, entry)
        add_columns(rows, calls, features, entry);
    json_array_foreach (entries, row, entry) {
        fill_row(labels, calls->metrics, row, json_object_get(entry, "metrics"));
        fill_row(labels, calls->features, row, json_object_get(entry, "features"));
    }
    return calls;
}

GPtrArray *pl_benchmark_rows_calls(PlBenchmarkRows *rows)
{
    json_auto_t *constants = constant_features(rows);
    const char *name;
    json_t *value;
    json_object_foreach (constants, name, value)
        pl_benchmark_set_run_feature(rows, name, value);
    g_autoptr(GPtrArray) runs = pl_runs_new();
    g_ptr_array_add(runs, pl_run_ref(rows->run));

    GPtrArray *all = pl_calls_array_new();
    json_object_foreach (rows->functions, name, value) {
        PlCalls *calls = calls_of(rows, name, value);
        for (guint i = 0; i < calls->features->len; i++) {
            PlColumn *feature = calls->features->pdata[i];
            feature->descriptor.is_per_run = json_object_get(constants, feature->name) != NULL;
        }
        pl_calls_place_in_runs(calls, runs, NULL);
        g_ptr_array_add(all, calls);
    }
    return all;
}
