/* version.h: one side of a comparison. */
#pragma once

#include "analysis/excess/excess.h"

typedef struct {
    const GPtrArray *contracts; /**< PlContract * */
    const GPtrArray *functions; /**< PlCalls *: the calls behind them, or NULL for a law file. */
    const GPtrArray *totals;    /**< PlTotals *; NULL or empty for a table. */
} PlVersion;

/** A PlComparison * for each metric of which both have totals of the same scope. They borrow from the
 * versions. @speed_error is as in PlCompareOptions. */
GPtrArray *pl_compare_versions(PlVersion old, PlVersion new, double speed_error);

/** The one of @metric among @comparisons, or NULL. */
const PlComparison *pl_comparison_of(const GPtrArray *comparisons, const char *metric);
