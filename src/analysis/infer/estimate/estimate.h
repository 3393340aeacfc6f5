/* assemble.h: from the cases found on a sample to a law estimated on all the calls. */
#pragma once

#include "analysis/infer/search/tree.h"

PlLaw *pl_assemble_law(const PlStudy *study, const GPtrArray *leaves);
