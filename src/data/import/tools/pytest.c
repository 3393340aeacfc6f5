/* pytest-benchmark gives each test's parameters, and the seconds that one iteration took in each round. */
#include "base/error.h"
#include "base/json.h"
#include "data/import/tools/tools.h"

#include <string.h>

static gboolean add_test(PlBenchmarkRows *rows, const json_t *test, GError **error)
{
    const char *name = pl_json_text_at(test, "fullname");
    const json_t *stats = json_object_get(test, "stats"), *rounds = json_object_get(stats, "data"),
                 *median = json_object_get(stats, "median");
    if (!*name || *name == '[' || !json_is_number(median))
        return pl_fail(
            error, "the test '%s' lacks a fullname or its stats; give the file as --benchmark-json wrote it",
            name);
    g_autofree char *function = g_strndup(name, strcspn(name, "["));
    json_auto_t *features = json_object();
    pl_benchmark_set_features(features, json_object_get(test, "params"));
    /* --benchmark-save leaves the rounds out. */
    for (size_t i = 0; i < MAX(json_array_size(rounds), 1); i++)
        pl_benchmark_rows_add(
            rows, function,
            pl_benchmark_time(pl_json_number(json_array_size(rounds) ? json_array_get(rounds, i) : median) *
                              pl_nanoseconds_in("s")),
            features);
    return TRUE;
}

gboolean pl_read_pytest(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    rows->run->host =
        g_strdup(json_string_value(json_object_get(json_object_get(results.json, "machine_info"), "node")));
    size_t i;
    const json_t *test;
    json_array_foreach (json_object_get(results.json, "benchmarks"), i, test)
        if (!add_test(rows, test, error))
            return FALSE;
    return TRUE;
}
