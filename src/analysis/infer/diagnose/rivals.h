/* doubts.h: other shapes and other features that the calls support about as well as those chosen. */
#pragma once

#include "analysis/infer/search/split.h"

/** Adds ties to the components of @branch, which state the modes of @model as fitted to @subset. */
void pl_find_ties(PlSubset *subset, const PlModel *model, PlCase *branch);

/** Adds to @law the look-alikes of the features in @leaves (PlLeaf *). */
void pl_find_lookalikes(const PlDataset *dataset, const GPtrArray *leaves, PlLaw *law);
