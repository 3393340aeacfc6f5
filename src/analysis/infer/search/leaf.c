#include "analysis/infer/search/leaf.h"

#include "analysis/infer/search/mixture.h"
#include "analysis/infer/search/stepwise.h"

/* A few flags read best as cases, and more as a sum. */
enum { MOST_FLAGS_AS_CASES = 2 };

PlLeaf *pl_leaf_new(PlSubset *subset, const PlModel *inherited)
{
    PlLeaf *leaf = g_new0(PlLeaf, 1);
    leaf->subset = subset;
    leaf->model = leaf->single = pl_search_formula(subset, NULL);
    if (inherited) {
        PlModel mixture = *inherited;
        if (pl_adapt_mixture(subset, &mixture, FALSE) && mixture.score < leaf->model.score)
            leaf->model = mixture;
    }
    return leaf;
}

void pl_leaf_free(PlLeaf *leaf)
{
    if (leaf)
        pl_subset_free(leaf->subset);
    g_free(leaf);
}

int pl_leaf_flag(const PlLeaf *leaf)
{
    int features[PL_MAX_USED], flag = -1, flags = 0;
    for (int i = pl_model_features(&leaf->model, features); i--;) {
        if (pl_subset_values(leaf->subset, features[i])->two_valued)
            flag = flags++ ? MIN(flag, features[i]) : features[i];
    }
    return flags <= MOST_FLAGS_AS_CASES ? flag : -1;
}

void pl_leaf_try_formula(PlLeaf *whole, const PlLeaf *part)
{
    const PlMode *mode = &part->model.modes[0];
    if (part->model.count > 1 || !mode->count || pl_mode_same_terms(mode, &whole->single.modes[0]) ||
        !pl_subset_allows_mode(whole->subset, mode) ||
        pl_fit_formula(whole->subset, mode).score >= whole->model.score)
        return;
    whole->model = whole->single = pl_search_formula(whole->subset, mode);
}
