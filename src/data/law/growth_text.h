/* growth_text.h: puts the growth along a curve into words. */
#pragma once

#include "data/law/curve.h"

/** What most limits the knowledge of a curve's power. */
typedef enum {
    PL_LIMIT_NONE,       /**< Larger inputs would not help. */
    PL_LIMIT_NOISE,      /**< The calls are few for their spread. */
    PL_LIMIT_RANGE,      /**< The values seen. */
    PL_LIMIT_SHORT_LEAD, /**< The steepest term is most of the cost for only some of them. */
    PL_LIMIT_MINOR_TERM, /**< It is under half of even the largest call. */
    PL_LIMIT_FIXED_COST, /**< Likewise, and the constant is most of that call. */
} PlGrowthLimit;

typedef struct {
    PlInterval interval; /**< This and the next are as in PlGrowth. */
    gboolean is_settled;
    gboolean is_certain; /**< The law is exact, or has no range of inputs. */
    PlGrowthLimit limit;
    PlInterval span; /**< The inputs over which the slope was measured. */
    double rival;    /**< The whole power that the interval reaches, if it is not settled. */
    double larger;   /**< Inputs up to this would help; NAN if none would. */
} PlGrowthEvidence;

/** The caller frees it. */
char *pl_growth_text(const PlCurve *curve, const PlGrowthEvidence *evidence);
