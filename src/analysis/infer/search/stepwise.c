#include "analysis/infer/search/stepwise.h"

#include "analysis/infer/search/free_shapes.h"
#include "analysis/infer/search/scan.h"

#include <math.h>

enum { MAX_STEPS = 14, FRESH_FEATURES = 5 };

/* A formula with more features must both score better and predict noticeably differently. One with fewer wins
 * if it scores better, or if its predictions are practically the same. */
static gboolean is_better(PlSubset *subset, const PlModel *challenger, const PlModel *holder)
{
    gboolean scores_better = challenger->score < holder->score;
    double sigma = fmin(challenger->modes[0].sigma, holder->modes[0].sigma);
    double extra = pl_mode_threshold(subset->dataset, &challenger->modes[0], sigma) -
                   pl_mode_threshold(subset->dataset, &holder->modes[0], sigma);
    if (scores_better ? extra <= 0 : extra >= 0)
        return scores_better;
    return scores_better == (pl_model_distance(subset, challenger, holder) >= fabs(extra));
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

/* Moves @model to its best neighbour that is better than it and not yet @visited. */
static gboolean take_step(PlSubset *subset, PlModel *model, PlFeatureSet *substitutes, GArray *visited)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    PlFeatureSet fresh = find_fresh_features(subset, model, posterior);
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

static void free_intercept(PlSubset *subset, PlModel *model)
{
    if (!model->modes[0].through_zero)
        return;
    PlMode mode = model->modes[0];
    mode.through_zero = FALSE;
    PlModel unbound = pl_fit_formula(subset, &mode);
    *model = unbound.score < model->score ? unbound : *model;
}

PlModel pl_search_formula(PlSubset *subset, const PlMode *start)
{
    gboolean resumes = start && start->count && pl_subset_allows_mode(subset, start);
    PlFeatureSet substitutes = { 0 };
    if (resumes)
        substitutes.count = pl_scan_trends(subset, subset->log_costs, substitutes.features, FRESH_FEATURES);
    PlModel model = resumes ? pl_fit_formula(subset, start) : pl_fit_constant(subset);
    g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(PlMode));
    while (visited->len < MAX_STEPS && take_step(subset, &model, &substitutes, visited))
        free_intercept(subset, &model);
    return pl_try_free_shapes(subset, model, &substitutes);
}
