/* steps.h: states a large misfit as what it most often is: a step in the cost of each item, where a cache
 * runs out. The search has settled the powers, and both sides of the step keep them. */
#pragma once

#include "analysis/infer/search/leaf.h"

/** Divides in two each of @leaves (PlLeaf *) whose formula is far off at one end of a feature's range. */
void pl_state_steps(GPtrArray *leaves);
