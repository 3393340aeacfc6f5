/* trend.h: whether a function's calls get steadily dearer through a run, or steadily cheaper down to nothing.
 * Then n calls cost n^2, though no argument may show it. Warm-up, drift and phases do neither. */
#pragma once

#include "data/profile/calls.h"

enum { PL_TREND_PARTS = 12 };

typedef struct {
    int power; /**< Of the calls' total cost in their number: 2, or 0 if there is no such trend. */
    gboolean rises;
    double first, last; /**< The usual cost near the start and the end of the run. */
    double fixed_share; /**< At most this much of the total is in a cost that is the same for all calls. */
    double levels[PL_TREND_PARTS]; /**< The usual cost in equal parts of the run's calls, or NAN. */
} PlTrend;

/** The trend of @costs in the run in which @calls cost most. Unless @chosen is NULL, only its rows count. */
PlTrend pl_find_trend(const PlCalls *calls, const PlColumn *costs, const guint8 *chosen);
