#include "analysis/infer/search/split.h"

#include <math.h>

enum { RESIDUAL_PROPOSALS = 3, REFINEMENTS = 3, INTERACTION_FEATURES = 12, FEW_VALUES = 16, FEW_CALLS = 25 };
static const double WIDE_SIGMA = 0.2, GREATEST_PREFERENCE = 6;
/* Two cuts that disagree on less than this share of the smaller side are the same proposal. */
static const double SAME_CUT_SHARE = 0.15;
/* A cut whose sides fit no better may still be the way to a later one, if its scan saw this many times its
 * penalty. */
static const double LOOKAHEAD_PENALTIES = 4;

/* The least root mean square change in predictions that justifies a split: over all the node's calls, or, for
 * a rare case, over the smaller side. */
typedef struct {
    double overall, rare, least_rare_share;
} Effect;
static const Effect USUAL_EFFECT = { 0.05, 0.25, 0 }, COUNT_EFFECT = { 0.02, 0.1, 0 };
/* A cut in time could be a change in the machine's speed, or its first, cold calls. */
static const Effect DRIFTING_LABEL_EFFECT = { 0.1, 0.5, 0 }, DRIFTING_STEPS_EFFECT = { 0.16, 0.6, 0.05 },
                    COUNTER_EFFECT = { 0.3, 0.7, 0.1 }, DRIFTING_SIZE_EFFECT = { 0.1, 0.5, 0.05 };
static const double STRETCH_DENSITY = 0.8;
static const double LEAST_EFFECT_IN_SIGMAS = 0.4, LEAST_FEW_SIGMAS = 2.5, GREATEST_NEEDED_EFFECT = 0.8;

void pl_split_clear(PlSplit *split)
{
    g_clear_pointer(&split->sides[0], pl_leaf_free);
    g_clear_pointer(&split->sides[1], pl_leaf_free);
}

/* The undivided model gets its own spread on each leaf too: calls that are merely noisier make no case. */
static double gain_in_nats(const PlLeaf *node, const PlCutpoint *cut, PlLeaf *const *leaves, guint count)
{
    double gain = node->model.score - node->model.loss - (count - 1) * cut->penalty;
    for (guint i = 0; i < count; i++) {
        PlModel undivided = node->model;
        pl_fit_spread(leaves[i]->subset, &undivided);
        gain += undivided.loss - leaves[i]->model.score;
    }
    return gain;
}

static Effect needed_effect(const PlLeaf *node, int index)
{
    const PlDataset *dataset = node->subset->dataset;
    const PlBinnedFeature *feature = &dataset->features[index];
    if (!dataset->scale.noisy)
        return COUNT_EFFECT;
    Effect drifting = feature->column->labels              ? DRIFTING_LABEL_EFFECT
                      : pl_model_uses(&node->model, index) ? DRIFTING_SIZE_EFFECT
                      : feature->bin_count <= FEW_VALUES   ? DRIFTING_STEPS_EFFECT
                                                           : COUNTER_EFFECT;
    double share = fmin(1, 2 * feature->drift_share);
    return (Effect){ USUAL_EFFECT.overall + share * (drifting.overall - USUAL_EFFECT.overall),
                     USUAL_EFFECT.rare + share * (drifting.rare - USUAL_EFFECT.rare),
                     share == 1 ? drifting.least_rare_share : 0 };
}

/* Whether no other call came between those of @leaves, as when they are all of one run among many. */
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

/* The change in predictions, as a multiple of the least that matters. */
static double relative_effect(const PlLeaf *node, const PlCutpoint *cut, PlLeaf *const *leaves, guint count,
                              guint left_count)
{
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
    Effect needed = needed_effect(node, cut->feature);
    int rare = masses[1] < masses[0];
    double mass = masses[0] + masses[1], sigma = (sigmas[0] + sigmas[1]) / mass;
    if (masses[rare] < needed.least_rare_share * mass && !pl_cutpoint_by_presence(cut))
        return 0;
    /* The smaller a part of the whole law, the more it must differ to be worth a reader's time. */
    double whole = node->subset->dataset->sample.mass,
           least = fmax(needed.overall, LEAST_EFFECT_IN_SIGMAS * sigma);
    double overall = fmin(least * pow(whole / mass, 0.25), GREATEST_NEEDED_EFFECT);
    double apart = fmin(fmax(needed.rare, least * sqrt(whole / masses[rare])), GREATEST_NEEDED_EFFECT);
    /* A few scattered calls are outliers that happen to be neighbours, not a case. */
    double rare_effect = sqrt(squares[rare] / masses[rare]), rare_sigma = sigmas[rare] / masses[rare];
    if (masses[rare] < FEW_CALLS && masses[rare] < mass / 4 && rare_effect < LEAST_FEW_SIGMAS * rare_sigma &&
        !pl_cutpoint_by_presence(cut))
        return 0;
    /* The machine may just have had a bad moment, though the feature does not move with time. */
    const PlDataset *dataset = node->subset->dataset;
    if (dataset->scale.noisy && dataset->features[cut->feature].drift_share < 0.5 &&
        !pl_cutpoint_by_presence(cut) &&
        are_one_stretch(leaves + (rare ? left_count : 0), rare ? count - left_count : left_count))
        return rare_effect / fmax(apart, COUNTER_EFFECT.rare);
    return fmax(sqrt((squares[0] + squares[1]) / mass) / overall, rare_effect / apart);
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

gboolean pl_cutpoint_between(PlSubset *subset, const PlModel *a, const PlModel *b, int feature,
                             PlCutpoint *cut)
{
    if (!pl_subset_can_evaluate(subset, a) || !pl_subset_can_evaluate(subset, b))
        return FALSE;
    g_autoptr(PlPosterior) posterior_a = pl_posterior_new(subset, a);
    g_autoptr(PlPosterior) posterior_b = pl_posterior_new(subset, b);
    g_autofree double *preference = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        preference[i] = CLAMP(posterior_a->log_densities[i] - posterior_b->log_densities[i],
                              -GREATEST_PREFERENCE, GREATEST_PREFERENCE);
    return pl_scan_preference(subset, preference, feature, cut);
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
    if (model->count == 1 &&
        (model->modes[0].sigma > WIDE_SIGMA || model->outlier_share * subset->mass > 3)) {
        for (size_t i = 0; i < subset->size; i++)
            target[i] = fabs(target[i]);
        propose(subset, target, NULL, 1, proposals);
    }
}

/* Two features may decide the mode together while neither does alone. Such a pair shows when the mode's share
 * is negated on one side of the first. */
static void propose_interaction(PlSubset *subset, const PlModel *mixture, GArray *proposals)
{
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
            g_array_append_val(proposals, second);
            return;
        }
    }
}

static void keep_better(PlSplit *best, PlSplit other)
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
        if (!pl_cutpoint_between(node->subset, &split->sides[0]->model, &split->sides[1]->model,
                                 PL_ANY_FEATURE, &cut) ||
            disagreement(node->subset, &cut, &split->cut) == 0)
            return;
        double before = split->gain;
        cut.gain = split->cut.gain;
        keep_better(split, pl_split_at(node, &cut));
        if (split->gain == before)
            return;
    }
}

static PlSplit split_for_interaction(const PlLeaf *node)
{
    g_autoptr(GArray) proposals = g_array_new(FALSE, FALSE, sizeof(PlCutpoint));
    propose_interaction(node->subset, &node->model, proposals);
    return proposals->len ? pl_split_at(node, &g_array_index(proposals, PlCutpoint, 0)) : (PlSplit){ 0 };
}

PlSplit pl_find_split(const PlLeaf *node)
{
    PlSubset *subset = node->subset;
    g_autoptr(GArray) proposals = g_array_new(FALSE, FALSE, sizeof(PlCutpoint));
    if (node->model.count > 1)
        propose_from_model(subset, &node->model, 1, proposals);
    propose_from_model(subset, &node->single, RESIDUAL_PROPOSALS - (node->model.count > 1), proposals);
    /* A formula can mimic a step so well that the residuals no longer show where it is. */
    if (proposals->len && node->single.modes[0].count)
        propose(subset, subset->log_costs, NULL, 1, proposals);

    PlSplit best = { .gain = -INFINITY };
    for (guint i = 0; i < proposals->len; i++) {
        PlSplit split = pl_split_at(node, &g_array_index(proposals, PlCutpoint, i));
        if (split.sides[0] && relative_effect(node, &split.cut, split.sides, 2, 1) < 0.5 &&
            !pl_cutpoint_by_presence(&split.cut))
            split.gain = -INFINITY;
        keep_better(&best, split);
    }
    if (best.sides[0])
        refine(node, &best);
    if (best.gain <= 0 && best.cut.gain < LOOKAHEAD_PENALTIES * best.cut.penalty)
        pl_split_clear(&best);
    return best.sides[0] || node->model.count == 1 ? best : split_for_interaction(node);
}
