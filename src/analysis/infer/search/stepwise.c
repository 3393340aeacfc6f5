#include "analysis/infer/search/stepwise.h"

#include "analysis/infer/search/scan.h"
#include "analysis/stats/blocks.h"
#include "analysis/stats/quantile.h"

#include <math.h>

enum { MAX_STEPS = 14, FRESH_FEATURES = 5, RESTART_FEATURES = 8, MOST_RESTARTS = 3 };
static const double INTERCEPT_NATS = 2;

static PlScatter scatter_of(PlSubset *subset, const PlModel *model)
{
    size_t n = subset->size;
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    PlScatter scatter = { model->modes[0].sigma, pl_posterior_drift(posterior, subset, model), 0 };
    g_autofree double *residuals = g_new(double, n);
    g_autofree double *weights = g_new(double, n);
    double limit = PL_HUBER_SIGMAS * scatter.noise;
    int features[PL_MAX_USED];
    for (int j = pl_model_features(model, features); j--;) {
        g_autofree guint32 *order =
            pl_sort_order(pl_subset_values(subset, features[j])->shaped[PL_SHAPE_LINEAR], n);
        for (size_t i = 0; i < n; i++) {
            residuals[i] = CLAMP(posterior->residuals[0][order[i]], -limit, limit);
            weights[i] = subset->weights[order[i]];
        }
        /* Chance alone leaves this much between the ranges now and then. */
        double chance = PL_BLOCKS * scatter.noise * scatter.noise / subset->mass;
        scatter.misfit =
            fmax(scatter.misfit, sqrt(fmax(pl_drift(residuals, weights, n).variance - chance, 0)));
    }
    return scatter;
}

static double extra_threshold(const PlSubset *subset, const PlModel *a, const PlModel *b, PlScatter scatter)
{
    return pl_mode_threshold(subset->dataset, &a->modes[0], scatter) -
           pl_mode_threshold(subset->dataset, &b->modes[0], scatter);
}

/* A more elaborate formula must both score better and predict noticeably differently. A simpler one wins if
 * it scores better, or if its predictions are practically the same. */
static gboolean is_better(PlSubset *subset, const PlModel *challenger, const PlModel *holder)
{
    if (challenger->unidentifiable != holder->unidentifiable)
        return holder->unidentifiable;
    gboolean scores_better = challenger->score < holder->score;
    double extra = extra_threshold(subset, challenger, holder, (PlScatter){ 0 });
    if (scores_better ? extra <= 0 : extra >= 0)
        return scores_better;
    double distance = pl_model_distance(subset, challenger, holder);
    double most = extra_threshold(subset, challenger, holder, (PlScatter){ INFINITY, INFINITY, INFINITY });
    /* Measuring the scatter takes time, so it is done only where it can decide. */
    if (distance >= fabs(extra) && distance < fabs(most))
        extra = extra_threshold(subset, challenger, holder,
                                scatter_of(subset, scores_better ? challenger : holder));
    return scores_better == (distance >= fabs(extra));
}

PlModel pl_fit_formula(PlSubset *subset, const PlMode *mode)
{
    PlModel model = pl_model_of(mode);
    pl_fit(subset, &model);
    if (!mode->count || model.modes[0].coefficients[0] >= 0)
        return model;
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, &model);
    PlModel bound = model;
    bound.modes[0].through_zero = TRUE;
    if (!pl_guess_coefficients(subset, posterior, model.modes[0].sigma, &bound.modes[0]))
        return model;
    pl_fit(subset, &bound);
    return is_better(subset, &bound, &model) ? bound : model;
}

static PlFeatureSet find_fresh_features(PlSubset *subset, const PlModel *model, const PlPosterior *posterior)
{
    PlFeatureSet set = pl_feature_set_of(model);

    g_autofree double *target = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        target[i] = pl_damp_residual(posterior->residuals[0][i], model->modes[0].sigma);
    int features[FRESH_FEATURES], count = pl_scan_trends(subset, target, features, FRESH_FEATURES);
    for (int i = 0; i < count; i++)
        pl_feature_set_add(&set, features[i]);
    return set;
}

static gboolean is_among(const GArray *modes, const PlMode *mode)
{
    for (guint i = 0; i < modes->len; i++) {
        if (pl_mode_same_terms(&g_array_index(modes, PlMode, i), mode))
            return TRUE;
    }
    return FALSE;
}

/* Moves @model to its best neighbour that is better than it and not yet @visited. Without @scans, it
 * keeps to the features of @substitutes. */
static gboolean take_step(PlSubset *subset, PlModel *model, PlFeatureSet *substitutes, gboolean scans,
                          GArray *visited)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    PlFeatureSet fresh = scans ? find_fresh_features(subset, model, posterior) : *substitutes;
    for (int i = 0; i < fresh.count; i++)
        pl_feature_set_add(substitutes, fresh.features[i]);
    g_autoptr(GArray) moves = pl_find_neighbours(subset, model, posterior, &fresh, substitutes);
    g_array_append_val(visited, model->modes[0]);

    PlModel best = { .score = INFINITY };
    for (guint i = 0; i < moves->len; i++) {
        const PlMode *move = &g_array_index(moves, PlMode, i);
        if (is_among(visited, move))
            continue;
        PlModel neighbour = pl_fit_formula(subset, move);
        if (neighbour.score < best.score && is_better(subset, &neighbour, model))
            best = neighbour;
    }
    if (best.count)
        *model = best;
    return best.count > 0;
}

/* Frees an intercept that is held at 0, if that gains more than @nats. */
static void free_intercept(PlSubset *subset, PlModel *model, double nats)
{
    if (!model->modes[0].through_zero)
        return;
    PlModel unbound = *model;
    unbound.modes[0].through_zero = FALSE;
    pl_fit(subset, &unbound);
    if ((unbound.modes[0].coefficients[0] > 0 && unbound.loss < model->loss - nats) ||
        is_better(subset, &unbound, model))
        *model = unbound;
}

static PlModel descend(PlSubset *subset, PlModel model, PlFeatureSet *substitutes, gboolean scans)
{
    g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(PlMode));
    while (visited->len < MAX_STEPS && take_step(subset, &model, substitutes, scans, visited))
        free_intercept(subset, &model, INFINITY);
    return model;
}

static PlModel finish(PlSubset *subset, PlModel model)
{
    /* Shapes that need no intercept are the likelier, but the shape that wins may as well have its own. */
    free_intercept(subset, &model, INTERCEPT_NATS);
    return model;
}

PlModel pl_search_formula_among(PlSubset *subset, PlFeatureSet features)
{
    return finish(subset, descend(subset, pl_fit_constant(subset), &features, FALSE));
}

/* A derived feature that is taken early, such as b - a, can lead to a roundabout formula that no single step
 * improves: a^2 + a*(b - a) for a*b. So search again without the most complex feature. */
static gboolean try_simpler_features(PlSubset *subset, PlModel *model, PlFeatureSet *substitutes)
{
    const PlBinnedFeature *features = subset->dataset->features;
    int used[PL_MAX_USED], count = pl_model_features(model, used), last = 0;
    for (int i = 0; i < count; i++)
        last = MAX(last, used[i]);
    PlFeatureSet simpler = { 0 };
    for (int i = 0; i < count; i++) {
        if (used[i] != last)
            pl_feature_set_add(&simpler, used[i]);
    }
    for (int i = 0; i < substitutes->count && simpler.count < RESTART_FEATURES; i++) {
        if (features[substitutes->features[i]].complexity < features[last].complexity)
            pl_feature_set_add(&simpler, substitutes->features[i]);
    }
    if (count < 2 || (simpler.count < count && features[last].complexity == 0))
        return FALSE;
    PlModel other = descend(subset, pl_fit_constant(subset), &simpler, FALSE);
    if (!is_better(subset, &other, model))
        return FALSE;
    *model = other;
    return TRUE;
}

PlModel pl_search_formula(PlSubset *subset, const PlMode *start)
{
    gboolean resumes = start && start->count && pl_subset_allows_mode(subset, start);
    PlFeatureSet substitutes = { 0 };
    if (resumes && subset->slots)
        substitutes.count = pl_scan_trends(subset, subset->log_costs, substitutes.features, FRESH_FEATURES);
    else if (resumes)
        substitutes = pl_feature_set_of(&(PlModel){ .count = 1, .modes = { *start } });
    PlModel model = descend(subset, resumes ? pl_fit_formula(subset, start) : pl_fit_constant(subset),
                            &substitutes, subset->slots != NULL);
    for (int restarts = 0;
         restarts < MOST_RESTARTS && subset->slots && try_simpler_features(subset, &model, &substitutes);)
        restarts++;
    return finish(subset, model);
}
