/* totals.h: the totals of the INPUT operands. */
#pragma once

#include "data/law/totals.h"

/** PlTotals * for each recorded metric among @metrics (NULL for all), pooled over the profiles at @paths, or
 * over calls.perflaw if there are none. It is empty if any input is a table. Unless @may_be_whole, they are
 * as if all the functions had been named. */
GPtrArray *pl_cli_load_totals(char *const *paths, char *const *metrics, gboolean may_be_whole,
                              GError **error);

/** Pools, metric by metric, the arrays of PlTotals * in @recordings. It leaves out a metric that any lacks.
 */
GPtrArray *pl_cli_pool_totals(const GPtrArray *recordings);
/** An empty array for such arrays, which it owns. */
GPtrArray *pl_cli_recordings_new(void);
