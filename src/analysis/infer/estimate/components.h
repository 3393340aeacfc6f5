/* components.h: turns a fitted model into the components that a law states: coefficients with their intervals
 * and no idle digits, and spreads taken from calls that the fit did not see. */
#pragma once

#include "analysis/infer/model/fit.h"

/** What a case adds to the figures of the whole law. Means are over the case's calls. */
typedef struct {
    double heldout_error;
    double drift;
    double mean_log_cost, mean_square_log_cost; /**< Of the costs, on the dataset's scale. */
    double unexplained; /**< The mean square of what features leave of those levels. */
} PlCaseFigures;

/** Refits @model to @subset, sorts its modes cheapest first, and adds one component to @branch for each.
 * @calls holds the calls that each row of the subset stands for, in any unit. */
PlCaseFigures pl_estimate_case(PlSubset *subset, const double *calls, PlModel *model, PlCase *branch);
