#include "analysis/infer/search/stepwise.h"

#include "analysis/infer/search/scan.h"

#include <math.h>

enum { MAX_STEPS = 14, FRESH_FEATURES = 5, RESTART_FEATURES = 8, MOST_RESTARTS = 3 };
static const double HUBER_SIGMAS = 2, INTERCEPT_NATS = 2;

static PlLeftover leftover_of(PlFrame *frame, const PlModel *model)
{
    size_t n = frame->size;
    g_autoptr(PlView) view = pl_view_new(frame, model);
    PlLeftover leftover = { model->modes[0].sigma, pl_view_drift(view, frame, model), 0 };
    g_autofree double *residuals = g_new(double, n);
    g_autofree double *weights = g_new(double, n);
    double limit = HUBER_SIGMAS * leftover.noise;
    int features[PL_MAX_USED];
    for (int j = pl_model_features(model, features); j--;) {
        g_autofree guint32 *order =
            pl_sort_order(pl_frame_values(frame, features[j])->shaped[PL_SHAPE_LINEAR], n);
        for (size_t i = 0; i < n; i++) {
            residuals[i] = CLAMP(view->residuals[0][order[i]], -limit, limit);
            weights[i] = frame->weights[order[i]];
        }
        /* Chance alone leaves this much between the ranges now and then. */
        double chance = PL_BLOCKS * leftover.noise * leftover.noise / frame->mass;
        leftover.misfit =
            fmax(leftover.misfit, sqrt(fmax(pl_drift(residuals, weights, n).variance - chance, 0)));
    }
    return leftover;
}

static double extra_threshold(const PlFrame *frame, const PlModel *a, const PlModel *b, PlLeftover leftover)
{
    return pl_mode_threshold(frame->study, &a->modes[0], leftover) -
           pl_mode_threshold(frame->study, &b->modes[0], leftover);
}

/* A more elaborate formula must both score better and predict noticeably differently. A plainer one wins if
 * it scores better, or if its predictions are practically the same. */
static gboolean is_better(PlFrame *frame, const PlModel *challenger, const PlModel *holder)
{
    if (challenger->unsupported != holder->unsupported)
        return holder->unsupported;
    gboolean scores_better = challenger->score < holder->score;
    double extra = extra_threshold(frame, challenger, holder, (PlLeftover){ 0 });
    if (scores_better ? extra <= 0 : extra >= 0)
        return scores_better;
    double distance = pl_model_distance(frame, challenger, holder);
    double most = extra_threshold(frame, challenger, holder, (PlLeftover){ INFINITY, INFINITY, INFINITY });
    /* Measuring the leftover takes time, so it is done only where it can decide. */
    if (distance >= fabs(extra) && distance < fabs(most))
        extra = extra_threshold(frame, challenger, holder,
                                leftover_of(frame, scores_better ? challenger : holder));
    return scores_better == (distance >= fabs(extra));
}

PlModel pl_fit_formula(PlFrame *frame, const PlMode *mode)
{
    PlModel model = pl_model_of(mode);
    pl_fit(frame, &model);
    if (!mode->count || model.modes[0].coefficients[0] >= 0)
        return model;
    g_autoptr(PlView) view = pl_view_new(frame, &model);
    PlModel bound = model;
    bound.modes[0].through_zero = TRUE;
    if (!pl_guess_coefficients(frame, view, model.modes[0].sigma, &bound.modes[0]))
        return model;
    pl_fit(frame, &bound);
    return is_better(frame, &bound, &model) ? bound : model;
}

static PlPool find_fresh_features(PlFrame *frame, const PlModel *model, const PlView *view)
{
    PlPool pool = pl_pool_of(model);

    /* Large residuals are drawn in, but keep their order. */
    g_autofree double *target = g_new(double, frame->size);
    double bend = HUBER_SIGMAS * model->modes[0].sigma;
    for (size_t i = 0; i < frame->size; i++) {
        double residual = view->residuals[0][i];
        target[i] = fabs(residual) <= bend ? residual : copysign(sqrt(bend * fabs(residual)), residual);
    }
    int features[FRESH_FEATURES], count = pl_scan_trends(frame, target, features, FRESH_FEATURES);
    for (int i = 0; i < count; i++)
        pl_pool_add(&pool, features[i]);
    return pool;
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
 * keeps to the features of @rivals. */
static gboolean take_step(PlFrame *frame, PlModel *model, PlPool *rivals, gboolean scans, GArray *visited)
{
    g_autoptr(PlView) view = pl_view_new(frame, model);
    PlPool fresh = scans ? find_fresh_features(frame, model, view) : *rivals;
    for (int i = 0; i < fresh.count; i++)
        pl_pool_add(rivals, fresh.features[i]);
    g_autoptr(GArray) moves = pl_find_moves(frame, model, view, &fresh, rivals);
    g_array_append_val(visited, model->modes[0]);

    PlModel best = { .score = INFINITY };
    for (guint i = 0; i < moves->len; i++) {
        const PlMode *move = &g_array_index(moves, PlMode, i);
        if (is_among(visited, move))
            continue;
        PlModel neighbour = pl_fit_formula(frame, move);
        if (neighbour.score < best.score && is_better(frame, &neighbour, model))
            best = neighbour;
    }
    if (best.count)
        *model = best;
    return best.count > 0;
}

/* Frees an intercept that is held at 0, if that gains more than @nats. */
static void free_intercept(PlFrame *frame, PlModel *model, double nats)
{
    if (!model->modes[0].through_zero)
        return;
    PlModel unbound = *model;
    unbound.modes[0].through_zero = FALSE;
    pl_fit(frame, &unbound);
    if ((unbound.modes[0].coefficients[0] > 0 && unbound.loss < model->loss - nats) ||
        is_better(frame, &unbound, model))
        *model = unbound;
}

static PlModel descend(PlFrame *frame, PlModel model, PlPool *rivals, gboolean scans)
{
    g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(PlMode));
    while (visited->len < MAX_STEPS && take_step(frame, &model, rivals, scans, visited))
        free_intercept(frame, &model, INFINITY);
    return model;
}

static PlModel finish(PlFrame *frame, PlModel model)
{
    /* Shapes that need no intercept are the likelier, but the shape that wins may as well have its own. */
    free_intercept(frame, &model, INTERCEPT_NATS);
    return model;
}

PlModel pl_search_formula_among(PlFrame *frame, PlPool features)
{
    return finish(frame, descend(frame, pl_fit_constant(frame), &features, FALSE));
}

/* A derived feature that is taken early, such as b - a, can lead to a roundabout formula that no single step
 * improves: a^2 + a*(b - a) for a*b. So search again without the least plain feature. */
static gboolean try_plainer_features(PlFrame *frame, PlModel *model, PlPool *rivals)
{
    const PlFeature *features = frame->study->features;
    int used[PL_MAX_USED], count = pl_model_features(model, used), last = 0;
    for (int i = 0; i < count; i++)
        last = MAX(last, used[i]);
    PlPool plainer = { 0 };
    for (int i = 0; i < count; i++) {
        if (used[i] != last)
            pl_pool_add(&plainer, used[i]);
    }
    for (int i = 0; i < rivals->count && plainer.count < RESTART_FEATURES; i++) {
        if (features[rivals->features[i]].obscurity < features[last].obscurity)
            pl_pool_add(&plainer, rivals->features[i]);
    }
    if (count < 2 || (plainer.count < count && features[last].obscurity == 0))
        return FALSE;
    PlModel other = descend(frame, pl_fit_constant(frame), &plainer, FALSE);
    if (!is_better(frame, &other, model))
        return FALSE;
    *model = other;
    return TRUE;
}

PlModel pl_search_formula(PlFrame *frame, const PlMode *start)
{
    gboolean resumes = start && start->count && pl_frame_allows_mode(frame, start);
    PlPool rivals = { 0 };
    if (resumes && frame->slots)
        rivals.count = pl_scan_trends(frame, frame->levels, rivals.features, FRESH_FEATURES);
    else if (resumes)
        rivals = pl_pool_of(&(PlModel){ .count = 1, .modes = { *start } });
    PlModel model = descend(frame, resumes ? pl_fit_formula(frame, start) : pl_fit_constant(frame), &rivals,
                            frame->slots != NULL);
    for (int restarts = 0;
         restarts < MOST_RESTARTS && frame->slots && try_plainer_features(frame, &model, &rivals);)
        restarts++;
    return finish(frame, model);
}
