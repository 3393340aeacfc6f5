#include "analysis/infer/search/leaf.h"

#include "analysis/infer/search/mixture.h"
#include "analysis/infer/search/stepwise.h"

PlLeaf *pl_leaf_new(PlSubset *subset, const PlModel *inherited)
{
    PlLeaf *leaf = g_new0(PlLeaf, 1);
    leaf->subset = subset;
    leaf->model = leaf->single = pl_search_formula(subset, NULL);
    PlModel mixture = inherited ? *inherited : leaf->single;
    if (pl_adapt_mixture(subset, &mixture, FALSE) && mixture.score < leaf->model.score)
        leaf->model = mixture;
    return leaf;
}

void pl_leaf_free(PlLeaf *leaf)
{
    if (leaf)
        pl_subset_free(leaf->subset);
    g_free(leaf);
}
