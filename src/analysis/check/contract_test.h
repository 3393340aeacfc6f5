/* parts.h: what the files of the checker share. */
#pragma once

#include "analysis/check/batch.h"
#include "analysis/check/check.h"
#include "data/law/predict.h"

/** The test of one contract. */
typedef struct {
    const PlContract *contract;
    const PlCalls *calls;
    const PlColumn *metric;
    PlColumn *corrected; /**< The metric, if the core's speed was taken out of it; otherwise NULL. */
    double speed_range;  /**< The factor that was taken out, at most. */
    double slowdown;     /**< The usual reference loop over the law's, or NAN. */
    GPtrArray *columns;  /**< The features that the contract names. */
    double tolerance;    /**< As a log ratio. */
    double alpha;        /**< The chance of a false alarm that this contract may spend. */
    double speed;        /**< Costs are divided by it. */
    PlVerdict *verdict;
} PlContractTest;

/** Each adds its reasons to the test's verdict, and counts the calls that it could test. @total is the
 * weight of all calls, in @batches or not. */
void pl_check_law(PlContractTest *test, const GPtrArray *batches, double total);
void pl_check_budget(PlContractTest *test, const PlBatch *batch);
void pl_check_shape(PlContractTest *test, const PlBatch *batch);

/** The calls that have a cost and a prediction, as two batches for each case: those in the seen range, then
 * those outside it. Sets @unmatched to the others that have a cost. */
GPtrArray *pl_sort_into_batches(const PlContractTest *test, PlBatch **unmatched);

/** The log of the typical cost over what a law says; NAN without calls. */
double pl_typical_shift(const PlContractTest *test, const GPtrArray *batches);

/** Adds offsets and a swing to @contract, the test's own, from the calls that its law was inferred from. */
void pl_find_allowances(const PlContractTest *test, PlContract *contract);

/** A reason with no figures yet, which the verdict owns. */
PlReason *pl_add_reason(PlContractTest *test, PlReasonKind kind, PlEffect effect, int case_index);
void pl_reason_free(PlReason *reason);
void pl_reason_set_range(PlReason *reason, const char *feature, double low, double high);

/** Adds a few typical calls among those of @batch that are @marked, with the costs @expected of them. */
void pl_reason_add_examples(PlReason *reason, const PlContractTest *test, const PlBatch *batch,
                            const gboolean *marked, const double *expected);

/** Sets @reason's inputs, if one feature's range or label holds most of the @marked calls and few others. */
void pl_reason_locate(PlReason *reason, const PlContractTest *test, const PlBatch *batch,
                      const gboolean *marked);
