#include "analysis/infer/search/split.h"

#include "analysis/infer/model/identifiability.h"
#include "analysis/infer/model/score.h"
#include "analysis/stats/quantile.h"

#include <math.h>

enum { RESIDUAL_PROPOSALS = 3, REFINEMENTS = 3, INTERACTION_FEATURES = 12 };
static const double GREATEST_PREFERENCE = 6;
/* Two cuts that disagree on less than this share of the smaller side are the same proposal. */
static const double SAME_CUT_SHARE = 0.15;
/* A cut whose sides fit no better may still be the way to a later one, if its scan saw this many times its
 * penalty. */
static const double LOOKAHEAD_PENALTIES = 4;

/* A split must change predictions (root mean square) by this many least effects and sigmas, or its smaller
 * side must differ this many times more, though never by more than the last. */
static const double LEAST_EFFECTS = 1.5, LEAST_EFFECT_IN_SIGMAS = 0.4, RARE_RATIO = 5,
                    GREATEST_NEEDED_EFFECT = 0.8;
static const double BRIEF_SHARE = 0.1, STRETCH_DENSITY = 0.8;

void pl_split_clear(PlSplit *split)
{
    g_clear_pointer(&split->sides[0], pl_leaf_free);
    g_clear_pointer(&split->sides[1], pl_leaf_free);
}

/* The score of @node's own model on @leaves. It gets its own spread on each, as calls that are merely noisier
 * make no case. If @is_scaled, it gets its own factor on each too. */
static double undivided_score(const PlLeaf *node, PlLeaf *const *leaves, guint count, gboolean is_scaled)
{
    g_autofree PlModel *models = g_new(PlModel, count);
    g_autofree PlPart *parts = g_new(PlPart, count);
    for (guint i = 0; i < count; i++) {
        PlSubset *subset = leaves[i]->subset;
        models[i] = node->model;
        if (is_scaled) {
            g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, &models[i]);
            pl_mode_scale(&models[i].modes[0],
                          exp(pl_weighted_median(posterior->residuals[0], subset->weights, subset->size)));
        }
        pl_fit_spread(subset, &models[i]);
        parts[i] = (PlPart){ subset, &models[i] };
    }
    return pl_marginal_loss(parts, count, TRUE) + node->model.penalty +
           is_scaled * (count - 1) * log(1 + node->subset->mass) / 2;
}

static double gain_in_nats(const PlLeaf *node, const PlCutpoint *cut, PlLeaf *const *leaves, guint count)
{
    g_autofree PlPart *parts = g_new(PlPart, count);
    double divided = 0;
    for (guint i = 0; i < count; i++) {
        parts[i] = (PlPart){ leaves[i]->subset, &leaves[i]->model };
        divided += leaves[i]->model.penalty;
        if (pl_subset_values(leaves[i]->subset, cut->feature)->high ==
                pl_subset_values(node->subset, cut->feature)->high &&
            !pl_may_be_steeper(leaves[i]->subset, &leaves[i]->model, &node->model, cut->feature))
            return -INFINITY;
    }
    divided += pl_marginal_loss(parts, count, FALSE);
    /* A case often only multiplies the cost, and need not then pay for a formula of its own. */
    if (node->model.count == 1 && count == 2)
        divided = fmin(divided, undivided_score(node, leaves, count, TRUE));
    return fmin(node->model.score, undivided_score(node, leaves, count, FALSE)) - divided -
           (count - 1) * cut->penalty;
}

/* Whether next to no other call came between those of @leaves. */
static gboolean are_one_stretch(PlLeaf *const *leaves, guint count)
{
    size_t first = G_MAXSIZE, last = 0, size = 0;
    for (guint i = 0; i < count; i++) {
        const PlSubset *subset = leaves[i]->subset;
        first = MIN(first, subset->slots[0]);
        last = MAX(last, subset->slots[subset->size - 1]);
        size += subset->size;
    }
    return (double)size > STRETCH_DENSITY * (double)(last + 1 - first);
}

/* Whether @leaves do without a feature that the undivided @node needed. */
static gboolean drops_a_feature(const PlLeaf *node, const PlCutpoint *cut, PlLeaf *const *leaves, guint count)
{
    int needed[PL_MAX_USED], named[PL_MAX_USED];
    for (int i = pl_model_features(&node->model, needed); i--;) {
        gboolean is_kept = needed[i] == cut->feature;
        for (guint leaf = 0; leaf < count; leaf++) {
            for (int j = pl_model_features(&leaves[leaf]->model, named); j--;)
                is_kept |= named[j] == needed[i];
            for (int j = 0; j < leaves[leaf]->domain.count; j++)
                is_kept |= leaves[leaf]->domain.rules[j].feature == needed[i];
        }
        if (!is_kept)
            return TRUE;
    }
    return FALSE;
}

/* The change in predictions, as a multiple of the least that matters. */
static double relative_effect(const PlLeaf *node, const PlCutpoint *cut, PlLeaf *const *leaves, guint count,
                              guint left_count)
{
    /* A feature that takes the place of another need only score better. */
    if (drops_a_feature(node, cut, leaves, count))
        return 1;
    double masses[2] = { 0 }, squares[2] = { 0 }, sigmas[2] = { 0 };
    for (guint i = 0; i < count; i++) {
        PlSubset *subset = leaves[i]->subset;
        const PlModel *model = &leaves[i]->model;
        int side = i >= left_count;
        masses[side] += subset->mass;
        squares[side] += subset->mass * pl_model_distance(subset, &node->model, model);
        for (int k = 0; k < model->count; k++)
            sigmas[side] += subset->mass * model->modes[k].probability * model->modes[k].sigma;
    }
    int rare = masses[1] < masses[0];
    const PlDataset *dataset = node->subset->dataset;
    double mass = masses[0] + masses[1], rare_effect = sqrt(squares[rare] / masses[rare]);
    const PlBinnedFeature *feature = &dataset->features[cut->feature];
    double sigma = (sigmas[0] + sigmas[1]) / mass,
           least = fmax(LEAST_EFFECTS * pl_least_effect(dataset, cut->feature, sigma),
                        LEAST_EFFECT_IN_SIGMAS * sigma);
    /* A brief stretch may be the first, cold calls, or a bad moment of the machine. */
    if (dataset->scale.noisy && masses[rare] < BRIEF_SHARE * mass && !feature->column->labels &&
        !pl_cutpoint_by_presence(cut) &&
        are_one_stretch(leaves + (rare ? left_count : 0), rare ? count - left_count : left_count))
        return (1 - feature->drift_share) * rare_effect / GREATEST_NEEDED_EFFECT;
    return fmax(sqrt((squares[0] + squares[1]) / mass) / fmin(least, GREATEST_NEEDED_EFFECT),
                rare_effect / fmin(RARE_RATIO * least, GREATEST_NEEDED_EFFECT));
}

gboolean pl_split_is_justified(const PlLeaf *node, const PlCutpoint *cut, PlLeaf *const *leaves, guint count,
                               guint left_count)
{
    return gain_in_nats(node, cut, leaves, count) > 0 &&
           relative_effect(node, cut, leaves, count, left_count) >= 1;
}

PlSplit pl_split_at(const PlLeaf *node, const PlCutpoint *cut)
{
    PlSplit split = { .cut = *cut, .gain = -INFINITY };
    g_autofree guint8 *sides = pl_cutpoint_sides(cut, node->subset);
    g_autoptr(PlSubset) left = pl_subset_part(node->subset, sides, 0);
    g_autoptr(PlSubset) right = pl_subset_part(node->subset, sides, 1);
    if (!left->size || !right->size)
        return split;
    split.sides[0] = pl_leaf_new(g_steal_pointer(&left), &node->model);
    split.sides[1] = pl_leaf_new(g_steal_pointer(&right), &node->model);
    split.gain = gain_in_nats(node, cut, split.sides, 2);
    return split;
}

/* The cut that best parts the calls that fit @a from those that fit @b. */
static gboolean cut_between(PlSubset *subset, const PlModel *a, const PlModel *b, PlCutpoint *cut)
{
    if (!pl_subset_can_evaluate(subset, a) || !pl_subset_can_evaluate(subset, b))
        return FALSE;
    g_autoptr(PlPosterior) posterior_a = pl_posterior_new(subset, a);
    g_autoptr(PlPosterior) posterior_b = pl_posterior_new(subset, b);
    g_autofree double *preference = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        preference[i] = CLAMP(posterior_a->log_densities[i] - posterior_b->log_densities[i],
                              -GREATEST_PREFERENCE, GREATEST_PREFERENCE);
    return pl_scan_preference(subset, preference, PL_ANY_FEATURE, cut);
}

/* The calls that two cuts put on different sides, as a share of the smaller side. */
static double disagreement(PlSubset *subset, const PlCutpoint *a, const PlCutpoint *b)
{
    g_autofree guint8 *sides_a = pl_cutpoint_sides(a, subset);
    size_t n = subset->size, differing = pl_cutpoint_differences(b, subset, sides_a), right = 0;
    for (size_t i = 0; i < n; i++)
        right += sides_a[i];
    return (double)MIN(differing, n - differing) / (double)MAX(MIN(right, n - right), 1);
}

/* Adds to @proposals up to @limit new cuts on which @target depends. */
static void propose(PlSubset *subset, const double *target, const double *covariate, guint limit,
                    GArray *proposals)
{
    g_autoptr(GArray) cuts = pl_scan_cuts(subset, target, covariate);
    for (guint i = 0, added = 0; i < cuts->len && added < limit; i++) {
        PlCutpoint cut = g_array_index(cuts, PlCutpoint, i);
        /* With few calls a scan sees little, and fits are cheap. */
        if (cut.gain < (subset->size < PL_FEATURE_BINS ? -cut.penalty : 0))
            break;
        pl_scan_sharpen(subset, target, covariate, &cut);
        gboolean known = FALSE;
        for (guint j = 0; j < proposals->len && !known; j++)
            known = disagreement(subset, &cut, &g_array_index(proposals, PlCutpoint, j)) < SAME_CUT_SHARE;
        if (!known)
            g_array_append_val(proposals, cut);
        added += !known || limit == 1;
    }
}

static void propose_from_model(PlSubset *subset, const PlModel *model, guint limit, GArray *proposals)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    g_autofree double *target = g_new0(double, subset->size);
    g_autofree double *predicted = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        int k = pl_posterior_mode(posterior, model, i);
        double residual = posterior->residuals[k][i];
        target[i] = pl_damp_residual(residual, model->modes[k].sigma);
        predicted[i] = subset->log_costs[i] - residual;
    }
    gboolean has_slope = model->count > 1 || model->modes[0].count;
    propose(subset, target, has_slope ? predicted : NULL, limit, proposals);
    for (int k = 0; k < model->count - (model->count <= 2); k++)
        propose(subset, posterior->shares[k], NULL, 1, proposals);
}

/* A curve through a few levels can mimic a step in another feature, and leave no trace of it in the
 * residuals. */
static void propose_instead_of_curve(PlSubset *subset, const PlModel *model, GArray *proposals)
{
    int named[PL_MAX_USED];
    gboolean has_few_levels = FALSE;
    for (int i = pl_model_features(model, named); i--;)
        has_few_levels |= pl_subset_values(subset, named[i])->levels < PL_MANY_LEVELS;
    if (has_few_levels) {
        PlModel constant = pl_fit_constant(subset);
        propose_from_model(subset, &constant, 1, proposals);
    }
}

/* Two features may decide the mode together while neither does alone. Such a pair shows when the mode's share
 * is negated on one side of the first. */
static PlSplit split_for_interaction(const PlLeaf *node)
{
    PlSubset *subset = node->subset;
    const PlModel *mixture = &node->model;
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, mixture);
    g_autofree double *target = g_new0(double, subset->size);
    for (int index = 0, tried = 0; index < subset->dataset->feature_count && tried < INTERACTION_FEATURES;
         index++) {
        const PlBinnedFeature *feature = &subset->dataset->features[index];
        for (size_t i = 0; i < subset->size; i++)
            target[i] = 2 * feature->bins[subset->slots[i]] < feature->bin_count ? 1 : -1;
        PlCutpoint first;
        if (!pl_scan_preference(subset, target, index, &first))
            continue;
        tried++;
        for (size_t i = 0; i < subset->size; i++)
            target[i] *= posterior->shares[0][i] - mixture->modes[0].probability;
        g_autoptr(GArray) seconds = pl_scan_cuts(subset, target, NULL);
        PlCutpoint second = seconds->len ? g_array_index(seconds, PlCutpoint, 0) : first;
        if (second.feature != index && second.gain > LOOKAHEAD_PENALTIES * second.penalty) {
            pl_scan_sharpen(subset, target, NULL, &second);
            return pl_split_at(node, &second);
        }
    }
    return (PlSplit){ 0 };
}

void pl_split_keep_better(PlSplit *best, PlSplit other)
{
    if (other.gain > best->gain) {
        pl_split_clear(best);
        *best = other;
    } else {
        pl_split_clear(&other);
    }
}

/* Alternates between fitting the sides and moving the cut to where their models part. */
static void refine(const PlLeaf *node, PlSplit *split)
{
    for (int round = 0; round < REFINEMENTS; round++) {
        PlCutpoint cut;
        if (!cut_between(node->subset, &split->sides[0]->model, &split->sides[1]->model, &cut) ||
            disagreement(node->subset, &cut, &split->cut) == 0)
            return;
        double before = split->gain;
        cut.gain = split->cut.gain;
        pl_split_keep_better(split, pl_split_at(node, &cut));
        if (split->gain == before)
            return;
    }
}

/* A feature that a side's formula names is paid for, so a like cut on it may fit worse by that much. */
static void try_named_features(const PlLeaf *node, PlSplit *split)
{
    PlSubset *subset = node->subset;
    g_autofree guint8 *sides = pl_cutpoint_sides(&split->cut, subset);
    const PlLeaf *larger = split->sides[split->sides[1]->subset->mass > split->sides[0]->subset->mass];
    int named[PL_MAX_USED], count = pl_model_features(&larger->model, named);
    for (int i = 0; i < count; i++) {
        if (named[i] == split->cut.feature)
            return;
    }
    for (int i = 0; i < count; i++) {
        PlCutpoint cut;
        if (!pl_scan_sides(subset, sides, named[i], &cut) ||
            disagreement(subset, &split->cut, &cut) >= SAME_CUT_SHARE)
            continue;
        cut.gain = split->cut.gain;
        PlSplit other = pl_split_at(node, &cut);
        other.gain += pl_feature_penalty(subset->dataset, named[i], subset->mass);
        pl_split_keep_better(split, other);
    }
}

PlSplit pl_find_split(const PlLeaf *node)
{
    PlSubset *subset = node->subset;
    g_autoptr(GArray) proposals = g_array_new(FALSE, FALSE, sizeof(PlCutpoint));
    if (node->model.count > 1)
        propose_from_model(subset, &node->model, 1, proposals);
    propose_from_model(subset, &node->single, RESIDUAL_PROPOSALS - (node->model.count > 1), proposals);
    propose_instead_of_curve(subset, &node->single, proposals);

    PlSplit best = { .gain = -INFINITY };
    for (guint i = 0; i < proposals->len; i++) {
        PlSplit split = pl_split_at(node, &g_array_index(proposals, PlCutpoint, i));
        if (split.sides[0] && relative_effect(node, &split.cut, split.sides, 2, 1) < 0.5 &&
            !pl_cutpoint_by_presence(&split.cut))
            split.gain = -INFINITY;
        pl_split_keep_better(&best, split);
    }
    if (best.sides[0]) {
        refine(node, &best);
        try_named_features(node, &best);
    }
    if (best.gain <= 0 && best.cut.gain < LOOKAHEAD_PENALTIES * best.cut.penalty)
        pl_split_clear(&best);
    return best.sides[0] || node->model.count == 1 ? best : split_for_interaction(node);
}
