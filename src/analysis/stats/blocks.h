/* blocks.h: variances of a series whose neighbours are alike, as the timings of one stretch of a run are. The
 * series is cut into consecutive blocks, which are taken to be independent. */
#pragma once

#include <glib.h>

enum { PL_BLOCKS = 16 };

/** How a series varies between up to PL_BLOCKS blocks, beyond what chance would give. */
typedef struct {
    double variance; /**< Of the blocks' levels. */
    double share; /**< Of the whole variance (the intraclass correlation): 0 for independent values, 1 for a
                     counter. */
} PlDrift;

PlDrift pl_drift(const double *values, const double *weights, size_t n);

/** The cluster-robust (sandwich) variance of an estimate that each value moves by its @influence, from two or
 * more @blocks. It is never less than if the values were independent. */
double pl_clustered_variance(const double *influence, size_t n, size_t blocks);
