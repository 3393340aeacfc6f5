/* estimate.h: from the cases found on a sample to a law estimated on all the calls. */
#pragma once

#include "analysis/infer/search/tree.h"

/** The fit behind one case of a law. */
typedef struct {
    PlCase *branch;
    PlSubset *subset;
    PlModel model; /**< Its modes are in the order of the case's components. */
} PlCaseFit;

/** The law whose cases are @leaves (PlLeaf *). Sets @fits to a new array of PlCaseFit, one for each case that
 * has calls. */
PlLaw *pl_estimate_law(const PlDataset *dataset, const GPtrArray *leaves, GArray **fits);
