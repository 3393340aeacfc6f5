/* benchmark.h: reads the JSON of Google Benchmark and of hyperfine, as docs/formats.md describes. */
#pragma once

#include "data/profile/calls.h"

#include <stdio.h>

/** Reads @file to its end, and returns one PlCalls for each benchmark, with a row for each repetition.
 * They are all of one run. @path is NULL for standard input. @metrics, which may be NULL, names Google
 * Benchmark's counters that are metrics. */
GPtrArray *pl_benchmark_read(FILE *file, const char *path, char *const *metrics, GError **error);
