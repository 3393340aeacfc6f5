/* tree.h: divides a dataset's calls into cases, by a regression tree with a model in each leaf. */
#pragma once

#include "analysis/infer/search/split.h"

enum { PL_MAX_CASES = 1 << PL_MAX_DEPTH };

/** The cases (PlLeaf *), whose domains do not overlap. The array owns them. They use no feature that is
 * flagged in @banned, which may be NULL, and which their subsets borrow. */
GPtrArray *pl_grow_tree(const PlDataset *dataset, const guint8 *banned);
