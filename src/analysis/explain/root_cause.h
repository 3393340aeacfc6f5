/* root_cause.h: finds where a change between two runs starts: in the function that takes in the most excess
 * that it does not pass on. */
#pragma once

#include "analysis/explain/excess.h"

/** Runs of one program differ by this share of a function's time. */
#define PL_RUN_NOISE 0.1

/** How far the function asked about has moved: in all, and for the inputs that were hit hardest. */
typedef struct {
    double overall, peak;
} PlFactors;

/** The function in which most of a rise (@sign 1) or a fall (-1) began, or NULL. Sets each pair's best arc.
 */
const PlNode *pl_find_root_cause(PlComparison *comparison, int sign, PlFactors factors);

/** The time that began in @node, in the direction of the last search. */
double pl_own_change(const PlComparison *comparison, const PlNode *node);
