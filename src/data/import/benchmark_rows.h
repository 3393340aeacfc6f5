/* benchmark_rows.h: the shape to which each benchmarking tool's results are brought:
 * {"FUNCTION": [{"metrics": {"time": 12.5}, "features": {"n": 8, "mode": "fast"}}, ...], ...} */
#pragma once

#include "data/profile/calls.h"

#include <jansson.h>

/** Appends a row of @function. Takes @metrics, and shares @features. */
void pl_benchmark_rows_add(json_t *rows, const char *function, json_t *metrics, json_t *features);

/** Sets a feature from its @text, as a number if it is one. */
void pl_benchmark_set_feature(json_t *features, const char *name, const char *text);

GPtrArray *pl_benchmark_rows_calls(json_t *rows);

/** Add the rows in the array "benchmarks", or "results", of each tool's file. */
gboolean pl_benchmark_rows_from_google(json_t *rows, json_t *benchmarks, char *const *counters,
                                       GError **error);
gboolean pl_benchmark_rows_from_hyperfine(json_t *rows, json_t *results, GError **error);
