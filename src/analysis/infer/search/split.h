/* split.h: finds the best way to divide one node of the tree, and judges whether a division is worth it. */
#pragma once

#include "analysis/infer/search/leaf.h"

typedef struct {
    PlCutpoint cut;
    PlLeaf *sides[2]; /**< NULL if there is no split. */
    double gain;      /**< In nats, over the undivided node. */
} PlSplit;

void pl_split_clear(PlSplit *split);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlSplit, pl_split_clear)

/** Takes @other, and leaves in @best the one that gains more. */
void pl_split_keep_better(PlSplit *best, PlSplit other);

PlSplit pl_split_at(const PlLeaf *node, const PlCutpoint *cut);
/** The most promising split of @node, if any is. */
PlSplit pl_find_split(const PlLeaf *node);

/** Whether @leaves, the first @left_count of which are left of @cut, are both significantly and noticeably
 * better than the one model of @node. */
gboolean pl_split_is_justified(const PlLeaf *node, const PlCutpoint *cut, PlLeaf *const *leaves, guint count,
                               guint left_count);
