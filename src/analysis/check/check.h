/* check.h: tests calls against contracts. docs/methods.md gives the method. */
#pragma once

#include "analysis/check/verdict.h"
#include "analysis/excess/version.h"

#define PL_DEFAULT_TOLERANCE 0.1

typedef struct {
    double tolerance;    /**< 0.1 lets a cost grow by 10%. Budgets get none. */
    gboolean shape_only; /**< Divide all timings by one common factor first. */
    double speed_error;  /**< As in PlCompareOptions. */
    guint looks;         /**< How often the caller may test the same data as it grows; 0 counts as 1. */
} PlCheckOptions;

typedef struct {
    PlCheckOptions options;
    double speed_factor; /**< 1 unless options.shape_only. */
    GPtrArray *verdicts; /**< PlVerdict *, worst first. */
    guint counts[PL_STATUS_COUNT];
    GPtrArray *comparisons;   /**< PlComparison * */
    GPtrArray *job_contracts; /**< PlContract *: one for the totals of each whole job. */
} PlCheck;

/** Tests the contracts and totals of @old against the calls and totals of @new. The result borrows from both.
 */
PlCheck *pl_check(PlVersion old, PlVersion new, PlCheckOptions options);
void pl_check_free(PlCheck *check); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCheck, pl_check_free)

/** Empties @laws (PlLaw *), just inferred from @functions (PlCalls *), and returns them as contracts that
 * know their own offsets, and whether they can be tested. */
GPtrArray *pl_contracts_of_laws(GPtrArray *laws, const GPtrArray *functions);
