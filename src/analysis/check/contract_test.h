/* contract_test.h: one contract and the calls that it is tested on. A test adds its reasons to the verdict,
 * and counts there the calls that it could test. */
#pragma once

#include "analysis/check/batch.h"
#include "analysis/check/verdict.h"
#include "data/law/predict.h"

typedef struct {
    const PlContract *contract;
    const PlCalls *calls;
    const PlColumn *metric;
    PlColumn *corrected;    /**< The metric, if the core's speed was taken out of it; otherwise NULL. */
    double speed_range;     /**< The factor that was taken out, at most. */
    double slowdown;        /**< The usual reference loop over the law's, or NAN. */
    GPtrArray *columns;     /**< The features that the contract names. */
    double tolerance;       /**< As a log ratio. */
    double alpha;           /**< The chance of a false alarm that this contract may spend. */
    double clock_step;      /**< To which the costs are rounded, or 0. */
    double speed;           /**< Costs are divided by it. */
    double *steady_weights; /**< In place of the calls' own, if they have a warm-up; otherwise NULL. */
    PlVerdict *verdict;
} PlContractTest;
