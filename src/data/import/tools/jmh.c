/* JMH gives a score for each iteration of each fork: a time for an operation, or operations in a time. */
#include "base/error.h"
#include "base/json.h"
#include "data/import/tools/tools.h"

#include <math.h>
#include <string.h>

/* In the mode that samples, an iteration is a histogram of pairs: a time, and how often it was seen. */
static double score_of(const json_t *iteration)
{
    double sum = 0, count = 0;
    size_t i;
    const json_t *pair;
    json_array_foreach (iteration, i, pair) {
        sum += pl_json_number(json_array_get(pair, 0)) * pl_json_number(json_array_get(pair, 1));
        count += pl_json_number(json_array_get(pair, 1));
    }
    return json_is_array(iteration) ? sum / count : pl_json_number(iteration);
}

/* A throughput is that of all threads together. NAN for a unit of neither kind. */
static double nanoseconds_of(double score, const char *unit, double threads)
{
    g_autofree char *numerator = g_strndup(unit, strcspn(unit, "/"));
    return g_str_has_prefix(unit, "ops/")  ? threads * pl_nanoseconds_in(unit + strlen("ops/")) / score
           : g_str_has_suffix(unit, "/op") ? score * pl_nanoseconds_in(numerator)
                                           : NAN;
}

static const json_t *allocations_of(const json_t *result)
{
    const char *name;
    json_t *metric;
    /* Versions before 1.37 put a dot before the name. */
    json_object_foreach (json_object_get(result, "secondaryMetrics"), name, metric)
        if (g_str_has_suffix(name, "gc.alloc.rate.norm"))
            return json_object_get(metric, "rawData");
    return NULL;
}

static gboolean add_result(PlBenchmarkRows *rows, const json_t *result, GError **error)
{
    const char *name = pl_json_text_at(result, "benchmark");
    const json_t *primary = json_object_get(result, "primaryMetric"), *bytes = allocations_of(result),
                 *iterations, *iteration;
    const json_t *forks = json_object_get(
        primary, json_object_get(primary, "rawDataHistogram") ? "rawDataHistogram" : "rawData");
    const char *unit = pl_json_text_at(primary, "scoreUnit");
    double threads = fmax(pl_json_number(json_object_get(result, "threads")), 1);
    if (!*name || !json_is_array(forks) || isnan(nanoseconds_of(1, unit, 1)))
        return pl_fail(error,
                       "the benchmark '%s' lacks a name, its rawData, or a scoreUnit such as ms/op; give the "
                       "file as `-rf json` wrote it",
                       name);
    json_auto_t *features = json_pack("{sf}", "threads", threads);
    pl_benchmark_set_feature(features, "jmh.mode", pl_json_text_at(result, "mode"));
    pl_benchmark_set_features(features, json_object_get(result, "params"));
    size_t fork, i;
    json_array_foreach (forks, fork, iterations) {
        json_array_foreach (iterations, i, iteration) {
            json_t *metrics = pl_benchmark_time(nanoseconds_of(score_of(iteration), unit, threads));
            pl_benchmark_set_metric(metrics, "alloc",
                                    pl_json_number(json_array_get(json_array_get(bytes, fork), i)));
            pl_benchmark_rows_add(rows, name, metrics, features);
        }
    }
    return TRUE;
}

gboolean pl_read_jmh(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    size_t i;
    const json_t *result;
    json_array_foreach (results.json, i, result)
        if (!add_result(rows, result, error))
            return FALSE;
    return TRUE;
}
