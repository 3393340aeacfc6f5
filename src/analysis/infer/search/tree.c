#include "analysis/infer/search/tree.h"

#include "analysis/infer/search/mixture.h"

static const double DECISIVE_NATS_PER_CALL = 0.3;

static GPtrArray *leaves_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_leaf_free);
}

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

static gboolean cut_along(PlSubset *subset, const guint8 *sides, int feature, PlCutpoint *cut)
{
    g_autofree double *preference = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        preference[i] = sides[i] ? 1 : -1;
    return pl_scan_preference(subset, preference, feature, cut);
}

static PlSplit split_at_flag(const PlLeaf *node)
{
    int flag = pl_leaf_flag(node);
    if (flag < 0)
        return (PlSplit){ 0 };
    const PlSubsetColumn *values = pl_subset_values(node->subset, flag);
    g_autofree guint8 *sides = g_new(guint8, node->subset->size);
    for (size_t i = 0; i < node->subset->size; i++)
        sides[i] = values->shaped[PL_SHAPE_LINEAR][i] == values->high;
    PlCutpoint cut;
    return cut_along(node->subset, sides, flag, &cut) ? pl_split_at(node, &cut) : (PlSplit){ 0 };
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
        if (!cut_along(subset, sides, g_array_index(named, int, i), &other))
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

static double total_score(const GPtrArray *leaves, double cut_penalty)
{
    double score = (leaves->len - 1) * cut_penalty;
    for (guint i = 0; i < leaves->len; i++)
        score += ((PlLeaf *)leaves->pdata[i])->model.score;
    return score;
}

/* The leaves from @first up to @end, extended over all of @subset; NULL if they do not cover it. */
static GPtrArray *extend(PlSubset *subset, const GPtrArray *leaves, guint first, guint end)
{
    g_autoptr(GPtrArray) extended = leaves_new();
    size_t covered = 0;
    for (guint i = first; i < end; i++) {
        PlLeaf *leaf = g_memdup2(leaves->pdata[i], sizeof *leaf);
        g_autofree guint8 *members = pl_domain_members(&leaf->domain, subset);
        leaf->subset = pl_subset_part(subset, members, TRUE);
        g_ptr_array_add(extended, leaf);
        if (!pl_subset_can_evaluate(leaf->subset, &leaf->model))
            return NULL;
        pl_fit(leaf->subset, &leaf->model);
        covered += leaf->subset->size;
    }
    return covered == subset->size ? g_steal_pointer(&extended) : NULL;
}

/* A cut may only have helped the search on its way, and one side's cases then serve both sides. */
static GPtrArray *without_cut(PlSubset *subset, const GPtrArray *leaves, guint left_count, double cut_penalty)
{
    const guint bounds[] = { 0, left_count, leaves->len };
    for (int side = 0; side < 2; side++) {
        if (bounds[side + 1] - bounds[side] < 2)
            continue;
        g_autoptr(GPtrArray) extended = extend(subset, leaves, bounds[side], bounds[side + 1]);
        if (extended && total_score(extended, cut_penalty) < total_score(leaves, cut_penalty))
            return g_steal_pointer(&extended);
    }
    return NULL;
}

static GPtrArray *grow(PlLeaf *node, int depth);

/* The leaves under @split, or NULL if @node is better whole. */
static GPtrArray *grow_sides(PlLeaf *node, PlSplit *split, gboolean forced, int depth)
{
    g_autoptr(GPtrArray) leaves = grow(g_steal_pointer(&split->sides[0]), depth + 1);
    guint left_count = leaves->len;
    g_ptr_array_extend_and_steal(leaves, grow(g_steal_pointer(&split->sides[1]), depth + 1));
    for (guint i = 0; i < leaves->len; i++)
        pl_leaf_try_formula(node, leaves->pdata[i]);
    if (!(forced && pl_leaf_flag(node) >= 0) &&
        !pl_split_is_justified(node, &split->cut, (PlLeaf **)leaves->pdata, leaves->len, left_count))
        return NULL;
    GPtrArray *uncut = without_cut(node->subset, leaves, left_count, split->cut.penalty);
    if (uncut)
        return uncut;
    gboolean swapped = prefer_named_feature(node->subset, leaves, &split->cut);
    for (guint i = 0; i < leaves->len; i++)
        pl_domain_narrow(&((PlLeaf *)leaves->pdata[i])->domain, &split->cut, (i >= left_count) != swapped);
    return g_steal_pointer(&leaves);
}

static GPtrArray *grow_at_flag(PlLeaf *node, int depth)
{
    g_auto(PlSplit) split = split_at_flag(node);
    return split.sides[0] ? grow_sides(node, &split, TRUE, depth) : NULL;
}

/* The leaves that @node is best divided into, or NULL. */
static GPtrArray *divide(PlLeaf *node, int depth)
{
    GPtrArray *leaves = grow_at_flag(node, depth);
    if (leaves)
        return leaves;
    g_auto(PlSplit) split = explore(node);
    leaves = split.sides[0] ? grow_sides(node, &split, FALSE, depth) : NULL;
    /* The formula may have taken up a flag on the way. */
    return leaves ? leaves : grow_at_flag(node, depth);
}

/* Takes @node, and returns its leaves. */
static GPtrArray *grow(PlLeaf *node, int depth)
{
    GPtrArray *leaves = depth < PL_MAX_DEPTH ? divide(node, depth) : NULL;
    if (leaves) {
        pl_leaf_free(node);
        return leaves;
    }
    search_mixtures(node);
    leaves = leaves_new();
    g_ptr_array_add(leaves, node);
    return leaves;
}

GPtrArray *pl_grow_tree(const PlDataset *dataset, const guint8 *banned)
{
    PlSubset *all = pl_subset_of_dataset(dataset);
    all->banned = banned;
    return grow(pl_leaf_new(all, NULL), 0);
}
