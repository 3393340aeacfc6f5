/* merge.h: repairs what a greedy tree leaves behind. */
#pragma once

#include "analysis/infer/search/leaf.h"

/** Joins those of @leaves (PlLeaf *) that follow one law, moves their borders, has them name as few
 * features as they can, and puts them in reading order. */
void pl_merge_leaves(GPtrArray *leaves);
