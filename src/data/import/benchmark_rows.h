/* benchmark_rows.h: the shape to which each benchmarking tool's results are brought:
 * {"FUNCTION": [{"metrics": {"time": 12.5}, "features": {"n": 8, "mode": "fast"}}, ...], ...} */
#pragma once

#include "data/profile/calls.h"

#include <jansson.h>

/** Appends a run of @function. Takes @metrics, and shares @features. */
void pl_runs_add(json_t *runs, const char *function, json_t *metrics, json_t *features);

/** Sets a feature from its @text, as a number if it is one. */
void pl_runs_set_feature(json_t *features, const char *name, const char *text);

GPtrArray *pl_runs_calls(json_t *runs);

/** Add the runs in the array "benchmarks", or "results", of each tool's file. */
gboolean pl_runs_from_google(json_t *runs, json_t *benchmarks, char *const *counters, GError **error);
gboolean pl_runs_from_hyperfine(json_t *runs, json_t *results, GError **error);
