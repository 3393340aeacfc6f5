/* leaf.h: one node of the tree, or one finished case: some calls, and the model for them. */
#pragma once

#include "analysis/infer/model/fit.h"
#include "analysis/infer/search/domain.h"

typedef struct {
    PlSubset *subset;
    PlModel single; /**< The best single formula. */
    PlModel model;  /**< That, or a mixture. */
    gboolean has_searched_mixtures;
    PlDomain domain;
} PlLeaf;

/** Takes @subset and searches its formula. Modes of @inherited, which may be NULL, are kept if they fit. */
PlLeaf *pl_leaf_new(PlSubset *subset, const PlModel *inherited);
void pl_leaf_free(PlLeaf *leaf);
