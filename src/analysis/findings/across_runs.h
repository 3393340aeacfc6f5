/* across_runs.h: how an account's total grows with the size of a run. Each run is one measurement of it, and
 * the law of those is inferred like any other. */
#pragma once

#include "analysis/findings/ledger.h"
#include "data/law/law.h"

typedef struct {
    double power; /**< NAN if the runs do not settle it. */
    gboolean has_log;
    char *size;      /**< The feature that it grows with, or NULL. */
    PlInterval seen; /**< Its range. */
    double slope;    /**< Of the total in it, on log scales, whatever the cause. */
    guint runs;      /**< 0 unless they differ in size. */
} PlRunGrowth;

/** @table has a row for each run of @ledger; see pl_runs_table(). */
PlRunGrowth pl_growth_across_runs(const PlLedger *ledger, const PlCalls *table, const PlAccount *account);
/** What that rests on: the rows of @table in which @account's total is known, with it as their time. NULL if
 * they are too few. */
PlCalls *pl_totals_across_runs(const PlLedger *ledger, const PlCalls *table, const PlAccount *account);
