/* Extra-P's JSON, in its present form and in the older one by ids, and its JSON Lines. */
#include "data/import/tools/extrap.h"

#include "base/error.h"
#include "base/json.h"
#include "data/import/table.h"
#include "data/import/tools/tools.h"
#include "data/profile/guess.h"

gboolean pl_extrap_add(PlBenchmarkRows *rows, const char *callpath, const char *metric, json_t *features,
                       const json_t *values, GError **error)
{
    const PlKnownMetric *known = pl_known_metric(metric);
    /* The formats have no units. Score-P, whose measurements they usually hold, gives seconds. */
    double scale = known && g_str_equal(known->unit, "ns") ? pl_nanoseconds_in("s") : 1;
    for (size_t i = 0; i < MAX(json_array_size(values), 1); i++) {
        const json_t *value = json_is_array(values) ? json_array_get(values, i) : values;
        if (!json_is_number(value))
            return pl_fail(
                error, "a measurement of '%s' has no value, or one that is not a number; mend or remove it",
                callpath);
        json_t *metrics = json_object();
        pl_benchmark_set_metric(metrics,
                                known     ? known->name
                                : *metric ? metric
                                          : "value",
                                json_number_value(value) * scale);
        pl_benchmark_rows_add(rows, *callpath ? callpath : PL_TABLE_FUNCTION, metrics, features);
    }
    return TRUE;
}

json_t *pl_extrap_features(const json_t *parameters, const json_t *point, GError **error)
{
    json_auto_t *named = json_object();
    for (size_t i = 0; i < json_array_size(parameters); i++)
        if (json_is_string(json_array_get(parameters, i)) && json_is_number(json_array_get(point, i)))
            json_object_set(named, json_string_value(json_array_get(parameters, i)),
                            json_array_get(point, i));
    if (json_object_size(named) != json_array_size(parameters) ||
        json_array_size(point) != json_array_size(parameters)) {
        pl_fail(error,
                "each point needs one number for each of the %zu parameters, and each parameter a name of "
                "its own",
                json_array_size(parameters));
        return NULL;
    }
    json_t *features = json_object();
    pl_benchmark_set_features(features, named);
    return features;
}

static gboolean add_callpath(PlBenchmarkRows *rows, const char *callpath, json_t *metrics,
                             const json_t *parameters, GError **error)
{
    const char *metric;
    json_t *measurements, *measurement;
    size_t i;
    json_object_foreach (metrics, metric, measurements) {
        json_array_foreach (measurements, i, measurement) {
            json_auto_t *features =
                pl_extrap_features(parameters, json_object_get(measurement, "point"), error);
            if (!features || !pl_extrap_add(rows, callpath, metric, features,
                                            json_object_get(measurement, "values"), error))
                return FALSE;
        }
    }
    return TRUE;
}

/* From each id, as text, to the item of the array @kind that has it. */
static json_t *by_id(const json_t *root, const char *kind)
{
    json_t *index = json_object(), *item;
    size_t i;
    json_array_foreach (json_object_get(root, kind), i, item) {
        g_autofree char *id = g_strdup_printf("%.0f", pl_json_number(json_object_get(item, "id")));
        json_object_set(index, id, item);
    }
    return index;
}

static const json_t *referred(const json_t *index, const json_t *item, const char *key)
{
    g_autofree char *id = g_strdup_printf("%.0f", pl_json_number(json_object_get(item, key)));
    return json_object_get(index, id);
}

static gboolean read_by_ids(PlBenchmarkRows *rows, const json_t *root, GError **error)
{
    json_auto_t *callpaths = by_id(root, "callpaths"), *metrics = by_id(root, "metrics");
    json_auto_t *coordinates = by_id(root, "coordinates"), *parameters = by_id(root, "parameters");
    const json_t *measurement, *pair;
    size_t i, k;
    json_array_foreach (json_object_get(root, "measurements"), i, measurement) {
        const json_t *coordinate = referred(coordinates, measurement, "coordinate_id"),
                     *callpath = referred(callpaths, measurement, "callpath_id"),
                     *metric = referred(metrics, measurement, "metric_id");
        if (!coordinate || !callpath || !metric)
            return pl_fail(error,
                           "measurement %zu names a callpath, a coordinate or a metric that the file lacks",
                           i + 1);
        json_auto_t *names = json_array(), *point = json_array();
        json_array_foreach (json_object_get(coordinate, "parameter_value_pairs"), k, pair) {
            json_array_append(names, json_object_get(referred(parameters, pair, "parameter_id"), "name"));
            json_array_append(point, json_object_get(pair, "parameter_value"));
        }
        json_auto_t *features = pl_extrap_features(names, point, error);
        if (!features ||
            !pl_extrap_add(rows, pl_json_text_at(callpath, "name"), pl_json_text_at(metric, "name"), features,
                           json_object_get(measurement, "value"), error))
            return FALSE;
    }
    return TRUE;
}

gboolean pl_read_extrap_json(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    json_t *measurements = json_object_get(results.json, "measurements"), *metrics;
    const char *callpath;
    json_object_foreach (measurements, callpath, metrics)
        if (!add_callpath(rows, callpath, metrics, json_object_get(results.json, "parameters"), error))
            return FALSE;
    return read_by_ids(rows, results.json, error);
}

gboolean pl_read_extrap_lines(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    for (size_t i = 0; i < MAX(json_array_size(results.json), 1); i++) {
        const json_t *line = json_is_array(results.json) ? json_array_get(results.json, i) : results.json;
        json_auto_t *features = json_object();
        pl_benchmark_set_features(features, json_object_get(line, "params"));
        if (!pl_extrap_add(rows, pl_json_text_at(line, "callpath"), pl_json_text_at(line, "metric"), features,
                           json_object_get(line, "value"), error))
            return FALSE;
    }
    return TRUE;
}
