#include "analysis/infer/simplify/steps.h"

#include "analysis/infer/search/neighbours.h"
#include "analysis/infer/search/split.h"

#include <math.h>

enum { LEAST_SIDE_CALLS = 6 };
/* The upper side spans at least this factor, so that it shows whether the cost of an item still rises. */
static const double LEAST_UPPER_SPAN = 5;
/* A step must gain this many nats, and raise what the law gives for the largest call this many times. */
static const double STEP_PENALTY = 4, LEAST_STEP = 1.15;
/* In nats. A cost of each item that still rises is stated by logarithms, so they are no rarity here. */
static const double LOG_PENALTY = 0.3;

static gboolean subtracts(const PlMode *mode)
{
    for (int i = 0; i <= mode->count; i++) {
        if (mode->coefficients[i] < 0)
            return TRUE;
    }
    return FALSE;
}

/* The best variant of @whole's formula in the logarithm of its last term. The upper side may have more
 * logarithms, and leaves out the intercept, which the lower one has settled. */
static PlModel fit_side(PlSubset *side, const PlModel *whole, gboolean is_upper)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(side, whole);
    const PlMode *mode = &whole->modes[0];
    const PlFactorShape *own = &pl_shapes[mode->terms[mode->count - 1].powers[0].shape];
    PlModel best = { .loss = INFINITY, .score = INFINITY };
    for (int shape = 0; shape < PL_SHAPES && side->size >= LEAST_SIDE_CALLS; shape++) {
        if (pl_shapes[shape].power != own->power || (!is_upper && pl_shapes[shape].log > own->log))
            continue;
        for (int is_alone = FALSE; is_alone <= TRUE; is_alone++) {
            PlMode variant =
                is_alone ? (PlMode){ .count = 1, .terms = { mode->terms[mode->count - 1] } } : *mode;
            variant.through_zero = is_alone || is_upper;
            variant.terms[variant.count - 1].powers[0].shape = shape;
            if (!pl_subset_allows_mode(side, &variant) ||
                !pl_guess_coefficients(side, posterior, mode->sigma, &variant))
                continue;
            PlModel model = pl_model_of(&variant);
            pl_fit(side, &model);
            model.score += is_upper * (LOG_PENALTY * pl_shapes[shape].log - pl_shapes[shape].rarity);
            best = model.score < best.score && !subtracts(&model.modes[0]) ? model : best;
        }
    }
    return best;
}

static PlSplit step_at(const PlLeaf *leaf, int feature, double threshold)
{
    PlSplit split = { .cut = { .feature = feature,
                               .left = PL_PRESENT_BINS,
                               .right = PL_PRESENT_BINS,
                               .threshold = threshold } };
    g_autofree guint8 *sides = pl_cutpoint_sides(&split.cut, leaf->subset);
    for (int side = 0; side < 2; side++) {
        PlLeaf *part = split.sides[side] = g_memdup2(leaf, sizeof *leaf);
        part->subset = pl_subset_part(leaf->subset, sides, side);
        part->model = part->single = fit_side(part->subset, &leaf->model, side);
        pl_domain_narrow(&part->domain, &split.cut, side);
        split.gain -= part->model.loss;
    }
    split.gain += leaf->model.loss;
    return split;
}

static PlSplit find_step(const PlLeaf *leaf, int feature)
{
    const PlSubsetColumn *values = pl_subset_values(leaf->subset, feature);
    PlSplit best = { .gain = 0 };
    for (int octave = ilogb(values->high / LEAST_UPPER_SPAN); ldexp(0.5, octave) >= values->least_positive;
         octave--)
        pl_split_keep_better(&best, step_at(leaf, feature, ldexp(1, octave)));
    if (!best.sides[0])
        return best;
    double upper = pl_subset_median_at(best.sides[1]->subset, &best.sides[1]->model.modes[0], feature,
                                       values->high),
           lower = pl_subset_median_at(best.sides[0]->subset, &best.sides[0]->model.modes[0], feature,
                                       values->high),
           whole = pl_subset_median_at(leaf->subset, &leaf->model.modes[0], feature, values->high);
    if (upper < LEAST_STEP * fmax(lower, whole) || best.gain < STEP_PENALTY)
        pl_split_clear(&best);
    return best;
}

void pl_state_steps(GPtrArray *leaves)
{
    for (guint at = leaves->len; at--;) {
        PlLeaf *leaf = leaves->pdata[at];
        PlMode *mode = &leaf->model.modes[0];
        pl_mode_sort_terms(mode);
        if (!leaf->subset->dataset->scale.noisy || leaf->model.count > 1 || !mode->count ||
            leaf->domain.count == PL_MAX_DEPTH)
            continue;
        PlPower size = mode->terms[mode->count - 1].powers[0];
        if (mode->terms[mode->count - 1].count > 1 || size.shape >= PL_SHAPES ||
            pl_shapes[size.shape].power < 1 || pl_domain_rule(&leaf->domain, size.feature))
            continue;
        PlSplit step = find_step(leaf, size.feature);
        if (!step.sides[0])
            continue;
        pl_leaf_free(leaf);
        leaves->pdata[at] = step.sides[0];
        g_ptr_array_insert(leaves, (gint)at + 1, step.sides[1]);
    }
}
