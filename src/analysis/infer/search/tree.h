/* tree.h: divides a dataset's calls into cases. */
#pragma once

#include "analysis/infer/search/split.h"

enum { PL_MAX_CASES = 1 << PL_MAX_DEPTH };

/** The cases (PlLeaf *), whose domains do not overlap. The array owns them. */
GPtrArray *pl_grow_tree(const PlDataset *dataset);
