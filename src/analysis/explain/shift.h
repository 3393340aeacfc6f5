/* shift.h: how one function's stored calls moved between two runs.
 *
 * Means say little on a busy machine, and hide a change that hits only small inputs. So calls are sorted into
 * strata by what the old law expects of them, and a few quantiles of each stratum are compared. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

enum {
    PL_JITTER_NS =
        150, /**< A short call that is seldom measured, and so with cold caches, can look this much longer. */
    PL_SHORT_CALL_NS = 1000000,
};
/** No noise makes a time move by this factor. */
#define PL_CLEAR_FACTOR 2.0

typedef struct {
    gboolean is_known;   /**< Both runs have enough like calls. If not, the rest is 0. */
    double expected_ns;  /**< What a new call would have taken in the old run, on average. */
    double excess_ns;    /**< What it takes more, counting only the quantiles that clearly moved. */
    double rise, fall;   /**< The greatest factor by which one of them did, each way; 1 if none. */
    const char *feature; /**< If only some strata rose: one of the law's features, and its values there. */
    double low, high;
} PlShift;

typedef struct {
    double speed;          /**< The factor by which the usual function moved. */
    gboolean is_contended; /**< Calls waited for a processor. */
} PlMachine;

/** @law is that of @old, or NULL. The result borrows from it. */
PlShift pl_shift_between(const PlCalls *old, const PlCalls *new, const PlLaw *law, PlMachine machine);
