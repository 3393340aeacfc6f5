#include "analysis/infer/search/mixture.h"

#include "analysis/infer/search/preemption.h"
#include "analysis/infer/search/stepwise.h"
#include "analysis/stats/quantile.h"

#include <math.h>

enum { LEAST_MODE_CALLS = 6, REVISIONS = 3, NO_MODE = G_MAXUINT8, INDISTINCT_TRIES = 3 };
static const double LEAST_PROBABILITY = 0.02;
/* A mode must raise the likelihood by more than it would on merely normal or skewed noise. */
static const double MODE_PENALTY_PER_CALL = 0.015;
/* Modes are distinct if there is a dip between them, and their ratio matters: e^0.18 is 20%. */
static const double LEAST_GAP_IN_SIGMAS = 2.8, LEAST_GAP = 0.18, LEAST_COUNT_GAP = 0.02;
/* A rare mode that is much wider than the main one, or hardly outnumbers the outliers, is a tail of
 * interruptions. */
static const double RARE_PROBABILITY = 0.2, WIDEST_RARE_SIGMA = 0.25, WIDEST_RARE_RATIO = 1.5,
                    LEAST_RARE_TO_OUTLIER = 2;
static const double LEAST_SIGMA_TO_DIVIDE = 0.06, LEAST_COUNT_SIGMA_TO_DIVIDE = 0.005;

static double mean_gap(const PlSubset *subset, const PlPosterior *posterior, int a, int b)
{
    double sum = 0;
    for (size_t i = 0; i < subset->size; i++)
        sum += subset->weights[i] * fabs(posterior->residuals[a][i] - posterior->residuals[b][i]);
    return sum / subset->mass;
}

static gboolean is_too_rare(const PlSubset *subset, const PlMode *mode)
{
    return mode->probability < LEAST_PROBABILITY ||
           mode->probability * subset->mass < LEAST_MODE_CALLS + mode->count;
}

static gboolean is_tail(const PlModel *model, const PlMode *mode, const PlMode *main_mode)
{
    return mode->probability < RARE_PROBABILITY &&
           (mode->probability < LEAST_RARE_TO_OUTLIER * model->outlier_share ||
            mode->sigma > fmax(WIDEST_RARE_SIGMA, WIDEST_RARE_RATIO * main_mode->sigma));
}

static gboolean modes_are_distinct(PlSubset *subset, const PlModel *model)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    double least_gap = subset->dataset->scale.noisy ? LEAST_GAP : LEAST_COUNT_GAP;
    const PlMode *main_mode = &model->modes[0];
    for (int k = 1; k < model->count; k++)
        main_mode = model->modes[k].probability > main_mode->probability ? &model->modes[k] : main_mode;
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        if (is_too_rare(subset, mode) || is_tail(model, mode, main_mode) ||
            pl_mode_is_preemption(subset, model, posterior, k))
            return FALSE;
        for (int j = 0; j < k; j++) {
            double needed = fmax(least_gap, LEAST_GAP_IN_SIGMAS * fmax(mode->sigma, model->modes[j].sigma));
            if (mean_gap(subset, posterior, j, k) < needed)
                return FALSE;
        }
    }
    return TRUE;
}

/* Each call's likeliest mode, or NO_MODE for an outlier. */
static guint8 *assign(const PlSubset *subset, const PlModel *model, const PlPosterior *posterior)
{
    guint8 *groups = g_new(guint8, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        groups[i] =
            pl_posterior_inlier(posterior, model, i) < 0.5 ? NO_MODE : pl_posterior_mode(posterior, model, i);
    return groups;
}

/* With calls free to choose their mode, a feature that grows with time can always gather some on a line. */
static gboolean uses_suspect_feature(const PlDataset *dataset, const PlModel *model)
{
    int features[PL_MAX_USED];
    for (int i = pl_model_features(model, features); i--;) {
        if (dataset->features[features[i]].category != PL_CATEGORY_ORDINARY)
            return TRUE;
    }
    return FALSE;
}

/* The penalty for those features of @found that @other has not paid for. */
static double new_feature_penalty(const PlSubset *part, const PlModel *found, const PlMode *other)
{
    int own[PL_MAX_USED], paid[PL_MAX_USED];
    double penalty = 0;
    for (int i = pl_model_features(found, own); i--;) {
        gboolean is_paid = FALSE;
        for (int j = pl_mode_features(other, paid); j--;)
            is_paid |= paid[j] == own[i];
        penalty += is_paid ? 0 : pl_feature_penalty(part->dataset, own[i], part->mass);
    }
    return penalty;
}

/* Among features that move together, a mode's few calls choose by chance. Another mode's choice is paid for.
 */
static void try_formula_of(PlSubset *part, const PlMode *other, PlModel *found)
{
    double saving = new_feature_penalty(part, found, other);
    if (!other->count || saving == 0 || !pl_subset_allows_mode(part, other))
        return;
    PlModel borrowed = pl_fit_formula(part, other);
    *found = borrowed.score < found->score + saving ? borrowed : *found;
}

/* Gives mode @k the best formula for the calls of group @k. */
static gboolean search_mode(PlSubset *subset, const guint8 *groups, PlModel *model, int k,
                            const PlMode *start)
{
    g_autoptr(PlSubset) part = pl_subset_part(subset, groups, k);
    if (part->size < LEAST_MODE_CALLS)
        return FALSE;
    PlModel found = pl_search_formula(part, start);
    for (int j = 0; j < model->count; j++) {
        if (j != k)
            try_formula_of(part, &model->modes[j], &found);
    }
    /* A feature that only this mode's calls have cannot be used: which calls those are is not known. */
    if (!pl_subset_can_evaluate(subset, &found) || !pl_subset_allows_mode(subset, &found.modes[0]) ||
        uses_suspect_feature(subset->dataset, &found))
        found = pl_fit_constant(part);
    model->modes[k] = found.modes[0];
    model->modes[k].probability = part->mass / subset->mass;
    return TRUE;
}

static void normalise_and_fit(PlSubset *subset, PlModel *model)
{
    double sum = 0;
    for (int k = 0; k < model->count; k++)
        sum += model->modes[k].probability;
    for (int k = 0; k < model->count; k++)
        model->modes[k].probability /= sum;
    pl_fit(subset, model);
}

/* Alternates between assigning calls to modes and searching each mode's formula. */
static void revise_formulas(PlSubset *subset, PlModel *model)
{
    for (int round = 0; round < REVISIONS; round++) {
        g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
        g_autofree guint8 *groups = assign(subset, model, posterior);
        PlModel revised = *model;
        gboolean changed = FALSE;
        for (int k = 0; k < model->count; k++) {
            search_mode(subset, groups, &revised, k, &model->modes[k]);
            changed |= !pl_mode_same_terms(&revised.modes[k], &model->modes[k]);
        }
        if (!changed)
            return;
        normalise_and_fit(subset, &revised);
        /* The formula search may rightly give up a little likelihood for a simpler formula. */
        if (revised.score > model->score + MODE_PENALTY_PER_CALL * subset->mass)
            return;
        *model = revised;
    }
}

/* Two copies of mode @k, one above and one below it. */
static PlModel with_copy(PlSubset *subset, const PlModel *model, int k)
{
    PlModel copied = *model;
    PlMode *low = &copied.modes[k], *high = &copied.modes[copied.count++];
    double shift = exp(low->sigma);
    low->probability /= 2;
    low->sigma /= 2;
    *high = *low;
    pl_mode_scale(low, 1 / shift);
    pl_mode_scale(high, shift);
    pl_fit(subset, &copied);
    return copied;
}

typedef enum { ABOVE, CROSSING, OUTLIERS_ABOVE, OUTLIERS_BELOW } Seed;

/* A new mode from some calls of mode @k, or from outliers, with formulas searched afresh. */
static PlModel with_seeded_mode(PlSubset *subset, const PlModel *model, const PlPosterior *posterior, int k,
                                Seed seed)
{
    g_autofree guint8 *groups = assign(subset, model, posterior);
    double middle =
        seed == CROSSING ? pl_weighted_median(posterior->medians[k], subset->weights, subset->size) : 0;
    gboolean from_outliers = seed == OUTLIERS_ABOVE || seed == OUTLIERS_BELOW;
    for (size_t i = 0; i < subset->size; i++) {
        gboolean above =
            posterior->residuals[from_outliers ? pl_posterior_mode(posterior, model, i) : k][i] > 0;
        gboolean flipped = seed == OUTLIERS_BELOW || (seed == CROSSING && posterior->medians[k][i] > middle);
        if (groups[i] == (from_outliers ? NO_MODE : k) && above != flipped)
            groups[i] = model->count;
    }
    PlModel seeded = *model;
    seeded.outlier_share = 0;
    if (!search_mode(subset, groups, &seeded, seeded.count++, NULL) ||
        (!from_outliers && !search_mode(subset, groups, &seeded, k, NULL)))
        return (PlModel){ .score = INFINITY };
    normalise_and_fit(subset, &seeded);
    return seeded;
}

static void keep_better(PlModel *best, PlModel other)
{
    if (other.score < best->score)
        *best = other;
}

static PlModel with_one_more_mode(PlSubset *subset, const PlModel *model)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    PlModel best = { .score = INFINITY };
    double least_sigma = subset->dataset->scale.noisy ? LEAST_SIGMA_TO_DIVIDE : LEAST_COUNT_SIGMA_TO_DIVIDE;
    for (int k = 0; k < model->count; k++) {
        if (model->modes[k].sigma < least_sigma)
            continue;
        /* Copies are cheap, and show whether a mode has enough structure to be worth searching. */
        PlModel copied = with_copy(subset, model, k);
        if (copied.loss > model->loss - MODE_PENALTY_PER_CALL * subset->mass)
            continue;
        keep_better(&best, copied);
        keep_better(&best, with_seeded_mode(subset, model, posterior, k, ABOVE));
        if (model->count == 1 && model->modes[k].count)
            keep_better(&best, with_seeded_mode(subset, model, posterior, k, CROSSING));
    }
    if (model->outlier_share >= LEAST_PROBABILITY) {
        keep_better(&best, with_seeded_mode(subset, model, posterior, 0, OUTLIERS_ABOVE));
        keep_better(&best, with_seeded_mode(subset, model, posterior, 0, OUTLIERS_BELOW));
    }
    if (best.count)
        revise_formulas(subset, &best);
    return best;
}

PlModel pl_search_mixture(PlSubset *subset, const PlModel *single)
{
    PlModel best = *single, current = *single;
    current.score = current.loss + current.penalty;
    for (int misses = 0, tries = 1; misses < INDISTINCT_TRIES && tries <= PL_MAX_COMPONENTS; tries++) {
        if (current.count == PL_MAX_COMPONENTS ||
            subset->size < (size_t)LEAST_MODE_CALLS * (current.count + 2))
            break;
        PlModel next = with_one_more_mode(subset, &current);
        if (!(next.score < current.score - MODE_PENALTY_PER_CALL * subset->mass))
            break;
        current = next;
        gboolean distinct = modes_are_distinct(subset, &current);
        misses = distinct ? 0 : misses + 1;
        if (distinct)
            pl_score(subset, &next);
        if (distinct && next.score < best.score)
            best = next;
    }
    return best;
}

gboolean pl_adapt_mixture(PlSubset *subset, PlModel *mixture, gboolean revise)
{
    if (mixture->count < 2 || !pl_subset_can_evaluate(subset, mixture))
        return FALSE;
    pl_fit(subset, mixture);
    int count = mixture->count;
    for (int k = count; k-- && mixture->count > 1;) {
        if (is_too_rare(subset, &mixture->modes[k]))
            pl_model_remove_mode(mixture, k);
    }
    if (mixture->count < 2)
        return FALSE;
    if (mixture->count < count)
        pl_fit(subset, mixture);
    if (revise)
        revise_formulas(subset, mixture);
    if (!modes_are_distinct(subset, mixture))
        return FALSE;
    pl_score(subset, mixture);
    return TRUE;
}
