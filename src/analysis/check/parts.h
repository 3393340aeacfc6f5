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
    PlColumn *steadied; /**< The metric, if the core's speed was taken out of it; otherwise NULL. */
    double speed_swing; /**< The factor that was taken out, at most. */
    double slowdown;    /**< The usual reference loop over the law's, or NAN. */
    GPtrArray *columns; /**< The features that the contract names. */
    double tolerance;   /**< As a log ratio. */
    double alpha;       /**< The chance of a false alarm that this contract may spend. */
    double speed;       /**< Costs are divided by it. */
    PlVerdict *verdict;
} PlTrial;

/** Each adds its findings to the trial's verdict, and counts the calls that it could test. @total is the
 * weight of all calls, in @batches or not. */
void pl_check_law(PlTrial *trial, const GPtrArray *batches, double total);
void pl_check_budget(PlTrial *trial, const PlBatch *batch);
void pl_check_shape(PlTrial *trial, const PlBatch *batch);

/** The calls that have a cost and a prediction, as two batches for each case: those in the seen range, then
 * those outside it. Sets @unmatched to the others that have a cost. */
GPtrArray *pl_trial_batches(const PlTrial *trial, PlBatch **unmatched);

/** The log of the typical cost over what a law says; NAN without calls. */
double pl_trial_level(const PlTrial *trial, const GPtrArray *batches);

/** Adds offsets and a swing to @contract, the trial's own, from the calls that its law was inferred from. */
void pl_trial_find_leeway(const PlTrial *trial, PlContract *contract);

/** A finding with no figures yet, which the verdict owns. */
PlFinding *pl_trial_add(PlTrial *trial, PlFindingKind kind, PlEffect effect, int case_index);
void pl_finding_free(PlFinding *finding);
void pl_finding_set_range(PlFinding *finding, const char *feature, double low, double high);

/** Adds a few typical calls among those of @batch that are @marked, with the costs @expected of them. */
void pl_finding_add_examples(PlFinding *finding, const PlTrial *trial, const PlBatch *batch,
                             const gboolean *marked, const double *expected);

/** Sets @finding's inputs, if one feature's range or label holds most of the @marked calls and few others. */
void pl_finding_locate(PlFinding *finding, const PlTrial *trial, const PlBatch *batch,
                       const gboolean *marked);
