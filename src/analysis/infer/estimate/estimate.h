/* assemble.h: from the cases found on a sample to a law estimated on all the calls. */
#pragma once

#include "analysis/infer/search/tree.h"

PlLaw *pl_estimate_law(const PlDataset *dataset, const GPtrArray *leaves);
