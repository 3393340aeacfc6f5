/* benchmark_rows.h: the shape to which each benchmarking tool's results are brought. */
#pragma once

#include "data/profile/calls.h"

#include <jansson.h>

typedef struct {
    /** {"FUNCTION": [{"metrics": {"time": 12.5}, "features": {"n": 8, "mode": "fast"}}, ...], ...} */
    json_t *functions;
    PlRun *run;              /**< The file's. A reader adds what its tool tells. */
    GHashTable *descriptors; /**< PlDescriptor *, by name. */
} PlBenchmarkRows;

/** @path is NULL for standard input. */
PlBenchmarkRows *pl_benchmark_rows_new(const char *path);
void pl_benchmark_rows_free(PlBenchmarkRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlBenchmarkRows, pl_benchmark_rows_free)

/** Says what a column of the tool's own means. Those that its user named are guessed at. */
void pl_benchmark_rows_describe(PlBenchmarkRows *rows, const char *name, PlDescriptor descriptor);

/** Appends a row of @function. Takes @metrics, and shares @features. */
void pl_benchmark_rows_add(PlBenchmarkRows *rows, const char *function, json_t *metrics, json_t *features);

/** Sets a feature from its @text, as a number if it is one. */
void pl_benchmark_set_feature(json_t *features, const char *name, const char *text);

/** Sets one for each text, number or Boolean in the object @values, which may be NULL. */
void pl_benchmark_set_features(json_t *features, json_t *values);

/** Leaves the metric missing if @value is no cost that a law could have. */
void pl_benchmark_set_metric(json_t *metrics, const char *name, double value);
/** New metrics, with only a time. */
json_t *pl_benchmark_time(double ns);
/** Of a @unit such as "ms"; NAN if it is none of time. */
double pl_nanoseconds_in(const char *unit);

/** Sets a feature of the whole run, if @value is a number or a text. */
void pl_benchmark_set_run_feature(PlBenchmarkRows *rows, const char *name, const json_t *value);

/** A feature that has one value in all the rows becomes a feature of the run as well. */
GPtrArray *pl_benchmark_rows_calls(PlBenchmarkRows *rows);
