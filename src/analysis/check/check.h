/* check.h: tests calls against contracts. docs/methods.md gives the method. */
#pragma once

#include "analysis/check/verdict.h"

#define PL_DEFAULT_TOLERANCE 0.1

typedef struct {
    double tolerance;    /**< 0.1 lets a cost grow by 10%. Budgets get none. */
    gboolean shape_only; /**< Divide all timings by one common factor first. */
} PlCheckOptions;

typedef struct {
    PlCheckOptions options;
    double speed_factor; /**< 1 unless options.shape_only. */
    GPtrArray *verdicts; /**< PlVerdict *, worst first. */
    guint counts[PL_STATUS_COUNT];
} PlCheck;

/** Tests @contracts (PlContract *) against @functions (PlCalls *). The result borrows from both. */
PlCheck *pl_check(const GPtrArray *contracts, const GPtrArray *functions, PlCheckOptions options);
void pl_check_free(PlCheck *check); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCheck, pl_check_free)

/** Empties @laws (PlLaw *), just inferred from @functions (PlCalls *), and returns them as contracts that
 * know their own offsets. */
GPtrArray *pl_contracts_of_laws(GPtrArray *laws, const GPtrArray *functions);
