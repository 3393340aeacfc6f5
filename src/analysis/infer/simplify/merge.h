/* merge.h: repairs what a greedy tree leaves behind. */
#pragma once

#include "analysis/infer/search/leaf.h"

/** Joins those of @leaves (PlLeaf *) that follow one law, and puts them in reading order. */
void pl_merge_leaves(GPtrArray *leaves);
