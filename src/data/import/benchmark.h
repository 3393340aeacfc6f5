/* benchmark.h: reads the results of benchmarking tools, which it knows by their content. */
#pragma once

#include "data/profile/calls.h"

/** Whether a file that begins with @start is for pl_benchmark_read(), and so is no table. @metrics may be
 * NULL. */
gboolean pl_benchmark_sniff(const GString *start, char *const *metrics);

/** One PlCalls for each benchmark in @text, with a row for each repetition. They are all of one run. @path is
 * NULL for standard input. @metrics, which may be NULL, names a tool's further measures that are metrics. */
GPtrArray *pl_benchmark_read(const GString *text, const char *path, char *const *metrics, GError **error);

/** The same for the results in the folder at @path. */
GPtrArray *pl_benchmark_read_folder(const char *path, GError **error);
