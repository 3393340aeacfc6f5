/* measurements.h: reads measurements that other tools made: a table, or a benchmark's results. */
#pragma once

#include "data/profile/calls.h"

/** One PlCalls for each function in the file at @path, or in standard input if that is "-". @metrics, which
 * may be NULL, names further columns or counters that are metrics. */
GPtrArray *pl_measurements_load(const char *path, char *const *metrics, GError **error);
