/* leaf.h: one node of the tree, or one finished case: some calls, and the model for them. */
#pragma once

#include "analysis/infer/model/fit.h"
#include "analysis/infer/search/domain.h"

typedef struct {
    PlSubset *subset;
    PlModel single;                 /**< The best single formula. */
    PlModel model;                  /**< That, or a mixture. */
    gboolean has_searched_mixtures; /**< Mixtures have been searched. */
    PlDomain domain;
} PlLeaf;

/** Takes @subset and searches its formula. Modes of @inherited, which may be NULL, are kept if they fit. */
PlLeaf *pl_leaf_new(PlSubset *subset, const PlModel *inherited);
void pl_leaf_free(PlLeaf *leaf);

/** The two-valued feature of the formula at which @leaf reads best divided, or -1. */
int pl_leaf_flag(const PlLeaf *leaf);

/** Takes up the formula of @part if that fits @whole better: the search on the whole may have gone astray. */
void pl_leaf_try_formula(PlLeaf *whole, const PlLeaf *part);
