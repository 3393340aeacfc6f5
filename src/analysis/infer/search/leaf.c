#include "analysis/infer/search/leaf.h"

#include "analysis/infer/search/stepwise.h"
#include "analysis/infer/search/mixture.h"

/* A few flags read best as cases, and more as a sum. */
enum { MOST_FLAGS_AS_CASES = 2 };

PlLeaf *pl_leaf_new(PlFrame *frame, const PlModel *inherited)
{
    PlLeaf *leaf = g_new0(PlLeaf, 1);
    leaf->frame = frame;
    leaf->model = leaf->single = pl_search_formula(frame, NULL);
    if (inherited) {
        PlModel mixture = *inherited;
        if (pl_adapt_mixture(frame, &mixture, FALSE) && mixture.score < leaf->model.score)
            leaf->model = mixture;
    }
    return leaf;
}

void pl_leaf_free(PlLeaf *leaf)
{
    if (leaf)
        pl_frame_free(leaf->frame);
    g_free(leaf);
}

int pl_leaf_flag(const PlLeaf *leaf)
{
    int features[PL_MAX_USED], flag = -1, flags = 0;
    for (int i = pl_model_features(&leaf->model, features); i--;) {
        if (pl_frame_values(leaf->frame, features[i])->two_valued)
            flag = flags++ ? MIN(flag, features[i]) : features[i];
    }
    return flags <= MOST_FLAGS_AS_CASES ? flag : -1;
}

void pl_leaf_try_formula(PlLeaf *whole, const PlLeaf *part)
{
    const PlMode *mode = &part->model.modes[0];
    if (part->model.count > 1 || !mode->count || pl_mode_same_terms(mode, &whole->single.modes[0]) ||
        !pl_frame_allows_mode(whole->frame, mode) ||
        pl_fit_formula(whole->frame, mode).score >= whole->model.score)
        return;
    whole->model = whole->single = pl_search_formula(whole->frame, mode);
}
