/* rivals.h: other shapes and other features that the calls support about as well as those chosen. */
#pragma once

#include "analysis/infer/estimate/estimate.h"

/** Adds ties to the components of the cases of @fits (PlCaseFit). */
void pl_find_ties(const GArray *fits);
/** Adds to @law the look-alikes of the features in @leaves (PlLeaf *). */
void pl_find_lookalikes(const PlDataset *dataset, const GPtrArray *leaves, PlLaw *law);
