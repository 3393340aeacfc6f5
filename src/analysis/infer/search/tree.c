#include "analysis/infer/search/tree.h"

#include "analysis/infer/search/mixture.h"
#include "analysis/infer/search/stepwise.h"

static const double DECISIVE_NATS_PER_CALL = 0.3;

static void search_mixtures(PlLeaf *leaf)
{
    if (leaf->has_searched_mixtures)
        return;
    leaf->has_searched_mixtures = TRUE;
    PlModel inherited = leaf->model;
    leaf->model = pl_search_mixture(leaf->subset, &leaf->single);
    if (pl_adapt_mixture(leaf->subset, &inherited, TRUE) && inherited.score < leaf->model.score &&
        leaf->model.count > 1)
        leaf->model = inherited;
}

/* Fields behind one pointer all go missing together: of the cuts that divide alike, prefer one on a feature
 * that the law names anyway, and then a simpler one. Returns whether the sides have changed places. */
static gboolean prefer_named_feature(PlSubset *subset, const GPtrArray *leaves, PlCutpoint *cut)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < leaves->len; i++) {
        const PlLeaf *leaf = leaves->pdata[i];
        int features[PL_MAX_USED];
        g_array_append_vals(named, features, pl_model_features(&leaf->model, features));
        for (int j = 0; j < leaf->domain.count; j++)
            g_array_append_val(named, leaf->domain.rules[j].feature);
    }
    for (guint i = 0; i < named->len; i++) {
        if (g_array_index(named, int, i) == cut->feature)
            return FALSE;
    }
    if (subset->dataset->features[cut->feature].column->labels && !pl_cutpoint_by_presence(cut))
        return FALSE;
    for (int i = 0; i < cut->feature && pl_cutpoint_by_presence(cut); i++) {
        if (subset->dataset->features[i].category == PL_CATEGORY_ORDINARY)
            g_array_append_val(named, i);
    }
    g_autofree guint8 *sides = pl_cutpoint_sides(cut, subset);
    for (guint i = 0; i < named->len; i++) {
        PlCutpoint other;
        if (!pl_scan_sides(subset, sides, g_array_index(named, int, i), &other))
            continue;
        size_t differing = pl_cutpoint_differences(&other, subset, sides);
        if (differing == 0 || differing == subset->size) {
            *cut = other;
            return differing > 0;
        }
    }
    return FALSE;
}

/* Whether @split leaves so little unexplained that no mixture could do better. */
static gboolean is_decisive(PlSplit *split, const PlLeaf *node)
{
    if (!split->sides[0] || split->gain < DECISIVE_NATS_PER_CALL * node->subset->mass)
        return FALSE;
    search_mixtures(split->sides[0]);
    search_mixtures(split->sides[1]);
    return split->sides[0]->model.count == 1 && split->sides[1]->model.count == 1;
}

/* Chooses the model of @node, and returns its best split. Mixtures are the slower search, so they come
 * second. */
static PlSplit explore(PlLeaf *node)
{
    gboolean tried = !node->has_searched_mixtures && node->model.count == 1;
    PlSplit split = tried ? pl_find_split(node) : (PlSplit){ 0 };
    if (is_decisive(&split, node))
        return split;
    search_mixtures(node);
    if (tried && node->model.count == 1)
        return split;
    pl_split_clear(&split);
    return pl_find_split(node);
}

/* A cut may only have helped the search on its way, and the formula of @part then serves the @whole. */
static void try_formula(PlLeaf *whole, const PlLeaf *part)
{
    const PlMode *mode = &part->model.modes[0];
    if (part->model.count == 1 && mode->count && !pl_mode_same_terms(mode, &whole->single.modes[0]) &&
        pl_subset_allows_mode(whole->subset, mode) &&
        pl_fit_formula(whole->subset, mode).score < whole->model.score)
        whole->model = whole->single = pl_search_formula(whole->subset, mode);
}

static GPtrArray *grow(PlLeaf *node, int depth);

/* The leaves under @split, or NULL if @node is better whole. */
static GPtrArray *grow_sides(PlLeaf *node, PlSplit *split, int depth)
{
    g_autoptr(GPtrArray) leaves = grow(g_steal_pointer(&split->sides[0]), depth + 1);
    guint left_count = leaves->len;
    g_ptr_array_extend_and_steal(leaves, grow(g_steal_pointer(&split->sides[1]), depth + 1));
    for (guint i = 0; i < leaves->len; i++)
        try_formula(node, leaves->pdata[i]);
    if (!pl_split_is_justified(node, &split->cut, (PlLeaf **)leaves->pdata, leaves->len, left_count))
        return NULL;
    gboolean swapped = prefer_named_feature(node->subset, leaves, &split->cut);
    for (guint i = 0; i < leaves->len; i++)
        pl_domain_narrow(&((PlLeaf *)leaves->pdata[i])->domain, &split->cut, (i >= left_count) != swapped);
    return g_steal_pointer(&leaves);
}

/* Takes @node, and returns its leaves. */
static GPtrArray *grow(PlLeaf *node, int depth)
{
    g_auto(PlSplit) split = depth < PL_MAX_DEPTH ? explore(node) : (PlSplit){ 0 };
    GPtrArray *leaves = split.sides[0] ? grow_sides(node, &split, depth) : NULL;
    if (leaves) {
        pl_leaf_free(node);
        return leaves;
    }
    search_mixtures(node);
    leaves = g_ptr_array_new_with_free_func((GDestroyNotify)pl_leaf_free);
    g_ptr_array_add(leaves, node);
    return leaves;
}

GPtrArray *pl_grow_tree(const PlDataset *dataset, const guint8 *banned)
{
    PlSubset *all = pl_subset_of_dataset(dataset);
    all->banned = banned;
    return grow(pl_leaf_new(all, NULL), 0);
}
