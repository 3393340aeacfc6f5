/* tree.h: divides a study's calls into cases. */
#pragma once

#include "analysis/infer/search/split.h"

enum { PL_MAX_CASES = 1 << PL_MAX_DEPTH };

/** The cases (PlLeaf *), whose regions do not overlap. The array owns them. */
GPtrArray *pl_search_cases(const PlStudy *study);
