/* extrap.h: what Extra-P's formats share. */
#pragma once

#include "data/import/benchmark_rows.h"

/** Adds a row for @values, a number or an array of them. @callpath and @metric are empty where none is named.
 */
gboolean pl_extrap_add(PlBenchmarkRows *rows, const char *callpath, const char *metric, json_t *features,
                       const json_t *values, GError **error);

/** The features of a @point, which is an array with a number for each of the names in @parameters; or NULL.
 */
json_t *pl_extrap_features(const json_t *parameters, const json_t *point, GError **error);
