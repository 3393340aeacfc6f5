#include "analysis/infer/search/mixture.h"

#include "analysis/infer/search/preemption.h"
#include "analysis/infer/search/stepwise.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { LEAST_MODE_CALLS = 6, REVISIONS = 3, NO_MODE = G_MAXUINT8, INDISTINCT_TRIES = 3 };
static const double LEAST_PROBABILITY = 0.02;
/* A mode must raise the likelihood by more than it would on merely normal or skewed noise. */
static const double MODE_PRICE_PER_CALL = 0.015;
/* Modes are distinct if there is a dip between them, and their ratio matters: e^0.18 is 20%. */
static const double LEAST_GAP_IN_SIGMAS = 2.8, LEAST_GAP = 0.18, LEAST_COUNT_GAP = 0.02;
/* Modes that take turns in long stretches may be the machine's speed, and need a wider gap. */
static const double LEAST_PERSISTENT_GAP = 0.4, PERSISTENT_SHARE = 0.2;
/* A rare mode that is much wider than the main one, or hardly outnumbers the strays, is a tail of
 * interruptions. */
static const double RARE_PROBABILITY = 0.2, WIDEST_RARE_SIGMA = 0.25, WIDEST_RARE_RATIO = 1.5,
                    LEAST_RARE_TO_STRAY = 2;
static const double LEAST_SIGMA_TO_DIVIDE = 0.06, LEAST_COUNT_SIGMA_TO_DIVIDE = 0.005;

double pl_mixture_persistence(const PlFrame *frame, const PlModel *mixture, const PlView *view)
{
    double most = 0;
    for (int k = 0; k < mixture->count && frame->size > 1; k++)
        most = fmax(most, gsl_stats_lag1_autocorrelation(view->shares[k], 1, frame->size));
    return most;
}

static double mean_gap(const PlFrame *frame, const PlView *view, int a, int b)
{
    double sum = 0;
    for (size_t i = 0; i < frame->size; i++)
        sum += frame->weights[i] * fabs(view->residuals[a][i] - view->residuals[b][i]);
    return sum / frame->mass;
}

static gboolean is_too_rare(const PlFrame *frame, const PlMode *mode)
{
    return mode->probability < LEAST_PROBABILITY ||
           mode->probability * frame->mass < LEAST_MODE_CALLS + mode->count;
}

static gboolean is_tail(const PlModel *model, const PlMode *mode, const PlMode *main_mode)
{
    return mode->probability < RARE_PROBABILITY &&
           (mode->probability < LEAST_RARE_TO_STRAY * model->stray ||
            mode->sigma > fmax(WIDEST_RARE_SIGMA, WIDEST_RARE_RATIO * main_mode->sigma));
}

static gboolean modes_are_distinct(PlFrame *frame, const PlModel *model)
{
    g_autoptr(PlView) view = pl_view_new(frame, model);
    double least_gap = !frame->study->scale.noisy                                      ? LEAST_COUNT_GAP
                       : pl_mixture_persistence(frame, model, view) > PERSISTENT_SHARE ? LEAST_PERSISTENT_GAP
                                                                                       : LEAST_GAP;
    const PlMode *main_mode = &model->modes[0];
    for (int k = 1; k < model->count; k++)
        main_mode = model->modes[k].probability > main_mode->probability ? &model->modes[k] : main_mode;
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        if (is_too_rare(frame, mode) || is_tail(model, mode, main_mode) ||
            pl_mode_is_delay(frame, model, view, k))
            return FALSE;
        for (int j = 0; j < k; j++) {
            double needed = fmax(least_gap, LEAST_GAP_IN_SIGMAS * fmax(mode->sigma, model->modes[j].sigma));
            if (mean_gap(frame, view, j, k) < needed)
                return FALSE;
        }
    }
    return TRUE;
}

/* Each call's likeliest mode, or NO_MODE for a stray. */
static guint8 *assign(const PlFrame *frame, const PlModel *model, const PlView *view)
{
    guint8 *groups = g_new(guint8, frame->size);
    for (size_t i = 0; i < frame->size; i++)
        groups[i] = pl_view_regular(view, model, i) < 0.5 ? NO_MODE : pl_view_mode(view, model, i);
    return groups;
}

/* With calls free to choose their mode, a feature that grows with time can always gather some on a line. */
static gboolean uses_distrusted(const PlStudy *study, const PlModel *model)
{
    int features[PL_MAX_USED];
    for (int i = pl_model_features(model, features); i--;) {
        if (study->features[features[i]].trust != PL_TRUST_PLAIN)
            return TRUE;
    }
    return FALSE;
}

/* Gives mode @k the best formula for the calls of group @k. */
static gboolean search_mode(PlFrame *frame, const guint8 *groups, PlModel *model, int k, const PlMode *start)
{
    g_autoptr(PlFrame) part = pl_frame_part(frame, groups, k);
    if (part->size < LEAST_MODE_CALLS)
        return FALSE;
    PlModel found = pl_search_formula(part, start);
    /* A feature that only this mode's calls have cannot be used: which calls those are is not known. */
    if (!pl_frame_can_evaluate(frame, &found) || !pl_frame_allows_mode(frame, &found.modes[0]) ||
        uses_distrusted(frame->study, &found))
        found = pl_fit_constant(part);
    model->modes[k] = found.modes[0];
    model->modes[k].probability = part->mass / frame->mass;
    return TRUE;
}

static void normalise_and_fit(PlFrame *frame, PlModel *model)
{
    double sum = 0;
    for (int k = 0; k < model->count; k++)
        sum += model->modes[k].probability;
    for (int k = 0; k < model->count; k++)
        model->modes[k].probability /= sum;
    pl_fit(frame, model);
}

/* Alternates between assigning calls to modes and searching each mode's formula. */
static void revise_formulas(PlFrame *frame, PlModel *model)
{
    for (int round = 0; round < REVISIONS; round++) {
        g_autoptr(PlView) view = pl_view_new(frame, model);
        g_autofree guint8 *groups = assign(frame, model, view);
        PlModel revised = *model;
        gboolean changed = FALSE;
        for (int k = 0; k < model->count; k++) {
            search_mode(frame, groups, &revised, k, &model->modes[k]);
            changed |= !pl_mode_same_terms(&revised.modes[k], &model->modes[k]);
        }
        if (!changed)
            return;
        normalise_and_fit(frame, &revised);
        /* The formula search may rightly give up a little likelihood for a plainer formula. */
        if (revised.score > model->score + MODE_PRICE_PER_CALL * frame->mass)
            return;
        *model = revised;
    }
}

static double least_score_gain(const PlFrame *frame)
{
    return MODE_PRICE_PER_CALL * frame->mass;
}

/* Two copies of mode @k, one above and one below it. */
static PlModel with_copy(PlFrame *frame, const PlModel *model, int k)
{
    PlModel copied = *model;
    PlMode *low = &copied.modes[k], *high = &copied.modes[copied.count++];
    double shift = exp(low->sigma);
    low->probability /= 2;
    low->sigma /= 2;
    *high = *low;
    pl_mode_scale(low, 1 / shift);
    pl_mode_scale(high, shift);
    pl_fit(frame, &copied);
    return copied;
}

typedef enum { ABOVE, CROSSING, STRAYS_ABOVE, STRAYS_BELOW } Seed;

/* A new mode from some calls of mode @k, or from strays, with formulas searched afresh. */
static PlModel with_seeded_mode(PlFrame *frame, const PlModel *model, const PlView *view, int k, Seed seed)
{
    g_autofree guint8 *groups = assign(frame, model, view);
    double middle = seed == CROSSING ? pl_weighted_median(view->medians[k], frame->weights, frame->size) : 0;
    gboolean from_strays = seed == STRAYS_ABOVE || seed == STRAYS_BELOW;
    for (size_t i = 0; i < frame->size; i++) {
        gboolean above = view->residuals[from_strays ? pl_view_mode(view, model, i) : k][i] > 0;
        gboolean flipped = seed == STRAYS_BELOW || (seed == CROSSING && view->medians[k][i] > middle);
        if (groups[i] == (from_strays ? NO_MODE : k) && above != flipped)
            groups[i] = model->count;
    }
    PlModel seeded = *model;
    seeded.stray = 0;
    if (!search_mode(frame, groups, &seeded, seeded.count++, NULL) ||
        (!from_strays && !search_mode(frame, groups, &seeded, k, NULL)))
        return (PlModel){ .score = INFINITY };
    normalise_and_fit(frame, &seeded);
    return seeded;
}

static void keep_better(PlModel *best, PlModel other)
{
    if (other.score < best->score)
        *best = other;
}

static PlModel with_one_more_mode(PlFrame *frame, const PlModel *model)
{
    g_autoptr(PlView) view = pl_view_new(frame, model);
    PlModel best = { .score = INFINITY };
    double least_sigma = frame->study->scale.noisy ? LEAST_SIGMA_TO_DIVIDE : LEAST_COUNT_SIGMA_TO_DIVIDE;
    for (int k = 0; k < model->count; k++) {
        if (model->modes[k].sigma < least_sigma)
            continue;
        /* Copies are cheap, and show whether a mode has enough structure to be worth searching. */
        PlModel copied = with_copy(frame, model, k);
        if (copied.loss > model->loss - least_score_gain(frame))
            continue;
        keep_better(&best, copied);
        keep_better(&best, with_seeded_mode(frame, model, view, k, ABOVE));
        if (model->count == 1 && model->modes[k].count)
            keep_better(&best, with_seeded_mode(frame, model, view, k, CROSSING));
    }
    if (model->stray >= LEAST_PROBABILITY) {
        keep_better(&best, with_seeded_mode(frame, model, view, 0, STRAYS_ABOVE));
        keep_better(&best, with_seeded_mode(frame, model, view, 0, STRAYS_BELOW));
    }
    if (best.count)
        revise_formulas(frame, &best);
    return best;
}

/* Growth by one mode at a time can leave an early one with nothing to do. */
static void drop_idle_modes(PlFrame *frame, PlModel *model)
{
    for (int k = model->count; k-- && model->count > 2;) {
        PlModel fewer = *model;
        pl_model_remove_mode(&fewer, k);
        pl_fit(frame, &fewer);
        if (fewer.score < model->score + least_score_gain(frame))
            *model = fewer;
    }
}

PlModel pl_search_mixture(PlFrame *frame, const PlModel *single)
{
    PlModel best = *single, current = *single;
    for (int misses = 0, tries = 1; misses < INDISTINCT_TRIES && tries <= PL_MAX_COMPONENTS; tries++) {
        if (current.count == PL_MAX_COMPONENTS ||
            frame->size < (size_t)LEAST_MODE_CALLS * (current.count + 2))
            break;
        PlModel next = with_one_more_mode(frame, &current);
        if (!(next.score < current.score - least_score_gain(frame)))
            break;
        drop_idle_modes(frame, &next);
        current = next;
        gboolean distinct = modes_are_distinct(frame, &current);
        misses = distinct ? 0 : misses + 1;
        if (distinct)
            best = current;
    }
    return best;
}

gboolean pl_adapt_mixture(PlFrame *frame, PlModel *mixture, gboolean revise)
{
    if (mixture->count < 2 || !pl_frame_can_evaluate(frame, mixture))
        return FALSE;
    pl_fit(frame, mixture);
    int count = mixture->count;
    for (int k = count; k-- && mixture->count > 1;) {
        if (is_too_rare(frame, &mixture->modes[k]))
            pl_model_remove_mode(mixture, k);
    }
    if (mixture->count < 2)
        return FALSE;
    if (mixture->count < count)
        pl_fit(frame, mixture);
    if (revise) {
        revise_formulas(frame, mixture);
        drop_idle_modes(frame, mixture);
    }
    return modes_are_distinct(frame, mixture);
}
