/* trail.h: follows an excess down to the function in which it began. */
#pragma once

#include "analysis/excess/excess.h"

typedef struct {
    GPtrArray *arcs;            /**< const PlArcTotal * of the new recording, in call order; may be empty. */
    const PlArcTotal *repeated; /**< If the last function's fault is to make more calls, those. */
    double excess;              /**< What was followed; 0 if nothing clearly rose. */
    double own;                 /**< The part that began in the last function. */
} PlTrail;

/** From @start, a function of the new recording. Only an excess of over @critical standard errors counts. */
PlTrail pl_follow_excess(const PlComparison *comparison, const PlFunctionTotal *start, double critical);
void pl_trail_clear(PlTrail *trail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlTrail, pl_trail_clear)
