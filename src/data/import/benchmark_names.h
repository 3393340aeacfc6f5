/* benchmark_names.h: finds features in the names of benchmarks, for tools that give them nowhere else.
 *
 * `key=value` is a feature, and so is a number after a slash. Any other number that stands apart is one only
 * if three names differ in nothing else, since the 256 of sha_256 is no size. */
#pragma once

#include "data/import/benchmark_rows.h"

typedef struct PlBenchmarkNames PlBenchmarkNames;

PlBenchmarkNames *pl_benchmark_names_new(void);
void pl_benchmark_names_free(PlBenchmarkNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlBenchmarkNames, pl_benchmark_names_free)

/** Takes @metrics. */
void pl_benchmark_names_add(PlBenchmarkNames *names, const char *name, json_t *metrics);

/** Adds a row to @rows for each that was added, in that order. */
void pl_benchmark_names_finish(const PlBenchmarkNames *names, PlBenchmarkRows *rows);
