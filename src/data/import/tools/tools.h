/* tools.h: a reader for the results of each benchmarking tool. Each adds a row for every measurement, in the
 * order in which they were made. docs/formats.md says what becomes a function, a feature and a metric. */
#pragma once

#include "data/import/benchmark_rows.h"

typedef struct {
    const char *text;     /**< All of it, in UTF-8. */
    json_t *json;         /**< NULL unless it is JSON. Several values in a row make an array. */
    char *const *metrics; /**< Those that the user named, or NULL. */
} PlResults;

typedef gboolean PlToolReader(PlBenchmarkRows *rows, PlResults results, GError **error);

PlToolReader pl_read_cargo, pl_read_catch2, pl_read_criterion_json, pl_read_criterion_text,
    pl_read_extrap_json, pl_read_extrap_lines, pl_read_extrap_text, pl_read_go, pl_read_google,
    pl_read_hyperfine, pl_read_hyperfine_csv, pl_read_jmh, pl_read_pytest;

/** Criterion keeps its results in a tree of folders, from the one at @path down. */
gboolean pl_read_criterion_folder(PlBenchmarkRows *rows, const char *path, GError **error);
