/* Google Benchmark puts a benchmark's arguments only in its name, as in
 * BM_Sort/ints/n:64/8/real_time/threads:2. */
#include "base/error.h"
#include "base/json.h"
#include "data/import/tools/tools.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>

/* Parts of a name that say how it was timed. */
static const char *const settings[] = { "min_time",  "min_warmup_time", "iterations",   "repeats",
                                        "real_time", "manual_time",     "process_time", NULL };

static const char *name_of(const json_t *entry)
{
    return *pl_json_text_at(entry, "run_name") ? pl_json_text_at(entry, "run_name")
                                               : pl_json_text_at(entry, "name");
}

/* Puts the arguments in @features, and returns the rest of @name. */
static char *split_name(const char *name, json_t *features)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    GString *function = g_string_new(parts[0]);
    guint position = 0;
    for (char **part = parts + 1; *part; part++) {
        const char *colon = strrchr(*part, ':'), *value = colon ? colon + 1 : *part;
        g_autofree char *key = g_strndup(*part, colon ? (size_t)(colon - *part) : strlen(*part));
        if (g_strv_contains(settings, key))
            continue;
        if (!g_ascii_string_to_signed(value, 10, G_MININT64, G_MAXINT64, NULL, NULL)) {
            g_string_append_printf(function, "/%s", *part);
            continue;
        }
        g_autofree char *numbered = g_strdup_printf("arg%u", position++);
        pl_benchmark_set_feature(features, colon && *key ? key : numbered, value);
    }
    return g_string_free(function, FALSE);
}

static void copy_metric(json_t *metrics, const char *name, const json_t *value, double scale)
{
    pl_benchmark_set_metric(metrics, name, pl_json_number(value) * scale);
}

static gboolean add_row(PlBenchmarkRows *rows, const json_t *entry, char *const *counters, GError **error)
{
    const char *name = name_of(entry);
    double scale = pl_nanoseconds_in(pl_json_text_at(entry, "time_unit"));
    if (!*name || *name == '/' || isnan(scale) || !json_is_number(json_object_get(entry, "real_time")))
        return pl_fail(
            error,
            "the benchmark '%s' lacks a name, a real_time, or a time_unit of ns, us, ms or s; give "
            "the file as Google Benchmark wrote it",
            name);
    json_auto_t *features = json_object();
    g_autofree char *function = split_name(name, features);
    json_t *metrics = json_object();
    copy_metric(metrics, "time", json_object_get(entry, "real_time"), scale);
    copy_metric(metrics, "cpu", json_object_get(entry, "cpu_time"), scale);
    for (char *const *counter = counters; counter && *counter; counter++)
        if (!json_object_get(metrics, *counter))
            copy_metric(metrics, *counter, json_object_get(entry, *counter), 1);
    pl_benchmark_rows_add(rows, function, metrics, features);
    return TRUE;
}

static gboolean is_aggregate(const json_t *entry)
{
    return g_str_equal(pl_json_text_at(entry, "run_type"), "aggregate");
}

static void describe_run(PlBenchmarkRows *rows, const json_t *context)
{
    PlRun *run = rows->run;
    if (*pl_json_text_at(context, "executable")) {
        g_free(run->program);
        run->program = g_path_get_basename(pl_json_text_at(context, "executable"));
    }
    run->host = g_strdup(json_string_value(json_object_get(context, "host_name")));
    g_autoptr(GDateTime) start = g_date_time_new_from_iso8601(pl_json_text_at(context, "date"), NULL);
    run->started_us = start ? g_date_time_to_unix(start) * G_USEC_PER_SEC : 0;
    pl_benchmark_set_run_feature(rows, "num_cpus", json_object_get(context, "num_cpus"));
    pl_benchmark_set_run_feature(rows, "mhz_per_cpu", json_object_get(context, "mhz_per_cpu"));
}

gboolean pl_read_google(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    json_t *benchmarks = json_object_get(results.json, "benchmarks");
    describe_run(rows, json_object_get(results.json, "context"));
    pl_benchmark_rows_describe(rows, "time", pl_guess_metric("time", "ns"));
    pl_benchmark_rows_describe(rows, "cpu", pl_guess_metric("cpu", "ns"));
    g_autoptr(GHashTable) repeated = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i;
    json_t *entry;
    json_array_foreach (benchmarks, i, entry)
        if (!is_aggregate(entry))
            g_hash_table_add(repeated, (char *)name_of(entry));
    json_array_foreach (benchmarks, i, entry) {
        if (json_is_true(json_object_get(entry, "error_occurred")) ||
            json_is_true(json_object_get(entry, "skipped")))
            continue;
        /* The median stands in for repetitions that --benchmark_report_aggregates_only has left out. */
        gboolean stands_in = g_str_equal(pl_json_text_at(entry, "aggregate_name"), "median") &&
                             !g_hash_table_contains(repeated, name_of(entry));
        if ((!is_aggregate(entry) || stands_in) && !add_row(rows, entry, results.metrics, error))
            return FALSE;
    }
    return TRUE;
}
