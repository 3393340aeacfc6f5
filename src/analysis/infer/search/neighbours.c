#include "analysis/infer/search/neighbours.h"

#include "analysis/stats/kernels.h"

#include <math.h>

typedef enum { ADD, EXTEND, MULTIPLY, RESHAPE, REPLACE, FORK, LESSER, DROP, KINDS } Kind;
enum { MOST_KEPT = 3, NO_TERM = -1 };
static const int kept_of_kind[KINDS] = {
    [ADD] = 2,     [EXTEND] = 1, [MULTIPLY] = 2, [RESHAPE] = 3,
    [REPLACE] = 2, [FORK] = 2,   [LESSER] = 1,   [DROP] = 2,
};
/* A move that looks this much worse than staying is not worth a fit. */
static const double HOPELESS_NATS = 10, HOPELESS_PER_CALL = 0.1, HOPELESS_GROWTH_NATS = 4;

typedef struct {
    PlMode mode;
    double score;
} Move;

typedef struct {
    PlSubset *subset;
    const PlMode *base;
    /* Columns and costs are multiplied by each call's scale, so that plain dot products weigh them. */
    double *scales, *costs, *columns[1 + PL_MAX_TERMS], *added[2];
    PlEquations equations;
    double cost_squares, base_score;
    Move best[KINDS][MOST_KEPT];
} Neighbourhood;

static gboolean set_has(const PlFeatureSet *set, int feature)
{
    for (int i = 0; i < set->count; i++) {
        if (set->features[i] == feature)
            return TRUE;
    }
    return FALSE;
}

void pl_feature_set_add(PlFeatureSet *set, int feature)
{
    if (set->count < PL_MAX_SET_FEATURES && !set_has(set, feature))
        set->features[set->count++] = feature;
}

PlFeatureSet pl_feature_set_of(const PlModel *model)
{
    PlFeatureSet set = { 0 };
    int features[PL_MAX_USED], count = pl_model_features(model, features);
    for (int i = 0; i < count; i++)
        pl_feature_set_add(&set, features[i]);
    return set;
}

/* The slope of the scale between each call's median and its cost. The chord, unlike the tangent, holds for
 * a neighbour that moves the median all the way. The weights are Huber's: unlike the likelihood, they do not
 * write large residuals off, since the missing term may be what explains them. */
static void find_chords(const PlSubset *subset, const PlPosterior *posterior, double sigma, double *slopes,
                        double *weights)
{
    pl_symlog_slope(slopes, subset->costs, subset->dataset->scale.knee, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        double residual = posterior ? posterior->residuals[0][i] : 0;
        if (posterior && fabs(residual) > 1e-4)
            slopes[i] = residual / (subset->costs[i] - posterior->medians[0][i]);
        weights[i] = subset->weights[i] / MAX(1, fabs(residual) / (PL_HUBER_SIGMAS * sigma));
    }
}

gboolean pl_guess_coefficients(PlSubset *subset, const PlPosterior *posterior, double sigma, PlMode *mode)
{
    size_t n = subset->size;
    g_autofree double *slopes = g_new(double, n);
    g_autofree double *weights = g_new(double, n);
    g_autofree double *costs = g_new(double, n);
    find_chords(subset, posterior, sigma, slopes, weights);
    pl_multiply(costs, subset->costs, slopes, n);
    PlEquations equations = pl_fit_equations(subset, mode, weights, slopes, costs);
    double solution[PL_MAX_UNKNOWNS];
    if (!pl_solve(&equations, mode->through_zero, solution))
        return FALSE;
    for (int i = 0; i <= mode->count; i++)
        mode->coefficients[i] = solution[i];
    mode->sigma = 0;
    return TRUE;
}

static void scale_term(const Neighbourhood *search, const PlProduct *term, double *out)
{
    pl_multiply(out, pl_subset_term(search->subset, term, out), search->scales, search->subset->size);
}

static double solve_and_score(const Neighbourhood *search, const PlEquations *equations, PlMode *mode)
{
    const PlSubset *subset = search->subset;
    double solution[PL_MAX_UNKNOWNS], squares = search->cost_squares;
    if (!pl_solve(equations, mode->through_zero, solution))
        return INFINITY;
    for (int i = 0; i <= mode->count; i++) {
        mode->coefficients[i] = solution[i];
        squares -= solution[i] * equations->right[i];
    }
    double variance = fmax(squares / subset->mass, 0) + subset->least_sigma * subset->least_sigma / 4;
    return subset->mass / 2 * log(variance) + pl_mode_penalty(subset->dataset, mode, subset->mass);
}

static Move best_solution(const Neighbourhood *search, const PlEquations *equations, PlMode mode)
{
    mode.through_zero = FALSE;
    mode.sigma = 0;
    Move unbound = { mode, 0 }, bound = { mode, 0 };
    unbound.score = solve_and_score(search, equations, &unbound.mode);
    if (!mode.count)
        return unbound;
    bound.mode.through_zero = TRUE;
    bound.score = solve_and_score(search, equations, &bound.mode);
    return bound.score < unbound.score ? bound : unbound;
}

static void keep_if_good(Neighbourhood *search, Kind kind, const Move *move)
{
    Move *best = search->best[kind];
    gboolean grows = kind == ADD || kind == EXTEND || kind == MULTIPLY || kind == FORK || kind == LESSER;
    double slack = grows ? HOPELESS_GROWTH_NATS : HOPELESS_NATS + HOPELESS_PER_CALL * search->subset->mass;
    int place = kept_of_kind[kind] - 1;
    if (!(move->score < best[place].score) || (kind != DROP && move->score > search->base_score + slack))
        return;
    for (; place > 0 && move->score < best[place - 1].score; place--)
        best[place] = best[place - 1];
    best[place] = *move;
}

/* Scores the base formula without its term @removed and with @count terms more. */
static void consider(Neighbourhood *search, Kind kind, int removed, const PlProduct *added, int count)
{
    PlMode mode = *search->base;
    if (removed != NO_TERM)
        pl_mode_remove_term(&mode, removed);
    int kept = 1 + mode.count;
    for (int i = 0; i < count; i++) {
        if (mode.count == PL_MAX_TERMS || !added[i].count || pl_mode_has_term(&mode, &added[i]))
            return;
        mode.terms[mode.count++] = added[i];
    }
    if (pl_mode_same_terms(&mode, search->base) || (size_t)mode.count + 3 > search->subset->size)
        return;

    size_t n = search->subset->size;
    PlEquations equations = { .size = 1 + mode.count };
    const double *columns[PL_MAX_UNKNOWNS];
    int origins[PL_MAX_UNKNOWNS];
    for (int i = 0; i < kept; i++) {
        origins[i] = i + (removed != NO_TERM && i > removed);
        columns[i] = search->columns[origins[i]];
        equations.right[i] = search->equations.right[origins[i]];
        for (int j = 0; j <= i; j++)
            equations.matrix[i][j] = search->equations.matrix[origins[i]][origins[j]];
    }
    for (int i = kept; i < kept + count; i++) {
        scale_term(search, &added[i - kept], search->added[i - kept]);
        columns[i] = search->added[i - kept];
        equations.right[i] = pl_dot(columns[i], search->costs, n);
        for (int j = 0; j <= i; j++)
            equations.matrix[i][j] = pl_dot(columns[i], columns[j], n);
    }
    Move move = best_solution(search, &equations, mode);
    keep_if_good(search, kind, &move);
}

static gboolean times(const Neighbourhood *search, PlProduct product, int feature, int shape, PlProduct *out)
{
    PlPower power = { .feature = feature, .shape = shape };
    *out = product;
    return pl_subset_allows(search->subset, power) && pl_product_add(out, power);
}

static void consider_feature(Neighbourhood *search, int feature)
{
    for (int shape = 0; shape < PL_COMMON_SHAPES; shape++) {
        PlProduct product;
        if (times(search, (PlProduct){ 0 }, feature, shape, &product))
            consider(search, ADD, NO_TERM, &product, 1);
        for (int i = 0; i < search->base->count; i++) {
            if (!times(search, search->base->terms[i], feature, shape, &product))
                continue;
            consider(search, MULTIPLY, i, &product, 1);
            consider(search, EXTEND, NO_TERM, &product, 1);
        }
    }
}

/* An odd shape often stands in for the sum of two simple ones, and a product for the sum of its factors. */
static void consider_forks(Neighbourhood *search, int term, PlProduct rest, int feature)
{
    PlProduct pair[2];
    for (int first = 0; first < PL_COMMON_SHAPES; first++) {
        if (!times(search, rest, feature, first, &pair[0]))
            continue;
        for (int second = 0; second < first; second++) {
            if (times(search, rest, feature, second, &pair[1]))
                consider(search, FORK, term, pair, 2);
        }
        for (int second = 0; second < PL_COMMON_SHAPES && rest.count == 1; second++) {
            if (rest.powers[0].feature < feature &&
                times(search, (PlProduct){ 0 }, feature, first, &pair[0]) &&
                times(search, (PlProduct){ 0 }, rest.powers[0].feature, second, &pair[1]))
                consider(search, FORK, term, pair, 2);
        }
    }
}

static gboolean ranges_overlap(PlSubset *subset, int a, int b)
{
    const PlSubsetColumn *first = pl_subset_values(subset, a), *second = pl_subset_values(subset, b);
    return first->low < second->high && second->low < first->high;
}

static void consider_factor(Neighbourhood *search, int term, int index, const PlFeatureSet *substitutes)
{
    PlPower power = search->base->terms[term].powers[index];
    PlProduct rest = pl_product_without(&search->base->terms[term], index), product;
    consider(search, DROP, term, &rest, rest.count > 0);
    consider(search, EXTEND, NO_TERM, &rest, 1);
    for (int shape = 0; shape < PL_SHAPES; shape++) {
        if (times(search, rest, power.feature, shape, &product))
            consider(search, RESHAPE, term, &product, 1);
    }
    for (int i = 0; i < substitutes->count; i++) {
        for (int shape = 0; shape < PL_SHAPES && substitutes->features[i] != power.feature; shape++) {
            gboolean likely = shape == power.shape || shape == PL_SHAPE_LINEAR ||
                              (search->base->count == 1 && shape < PL_COMMON_SHAPES);
            if (likely && times(search, rest, substitutes->features[i], shape, &product))
                consider(search, REPLACE, term, &product, 1);
        }
    }
    for (int i = 0; i < substitutes->count && power.shape < PL_SHAPES; i++) {
        int other = substitutes->features[i];
        PlPower lesser = { MIN(power.feature, other), PL_SHAPE_MIN, MAX(power.feature, other), 0 };
        product = rest.count == 1 && rest.powers[0].feature == other ? (PlProduct){ 0 } : rest;
        if (other != power.feature && ranges_overlap(search->subset, power.feature, other) &&
            pl_subset_allows(search->subset, lesser) && pl_product_add(&product, lesser))
            consider(search, LESSER, term, &product, 1);
    }
    consider_forks(search, term, rest, power.feature);
}

static void search_init(Neighbourhood *search, PlSubset *subset, const PlMode *base,
                        const PlPosterior *posterior)
{
    size_t n = subset->size;
    *search = (Neighbourhood){ .subset = subset, .base = base, .equations.size = 1 + base->count };
    search->columns[0] = search->scales = g_new(double, n);
    search->costs = g_new(double, n);
    search->added[0] = g_new(double, n);
    search->added[1] = g_new(double, n);
    find_chords(subset, posterior, base->sigma, search->scales, search->costs);
    for (size_t i = 0; i < n; i++)
        search->scales[i] *= sqrt(search->costs[i]);
    pl_multiply(search->costs, subset->costs, search->scales, n);
    search->cost_squares = pl_dot(search->costs, search->costs, n);
    for (int i = 0; i <= base->count; i++) {
        if (i)
            scale_term(search, &base->terms[i - 1], search->columns[i] = g_new(double, n));
        search->equations.right[i] = pl_dot(search->columns[i], search->costs, n);
        for (int j = 0; j <= i; j++)
            search->equations.matrix[i][j] = pl_dot(search->columns[i], search->columns[j], n);
    }
    search->base_score = best_solution(search, &search->equations, *base).score;
    for (int kind = 0; kind < KINDS; kind++) {
        for (int i = 0; i < MOST_KEPT; i++)
            search->best[kind][i].score = INFINITY;
    }
}

static void search_clear(Neighbourhood *search)
{
    for (int i = 0; i <= search->base->count; i++)
        g_free(search->columns[i]);
    g_free(search->costs);
    g_free(search->added[0]);
    g_free(search->added[1]);
}

GArray *pl_find_neighbours(PlSubset *subset, const PlModel *model, const PlPosterior *posterior,
                           const PlFeatureSet *fresh, const PlFeatureSet *substitutes)
{
    const PlMode *base = &model->modes[0];
    Neighbourhood search;
    search_init(&search, subset, base, posterior);
    for (int i = 0; i < fresh->count; i++)
        consider_feature(&search, fresh->features[i]);
    for (int term = 0; term < base->count; term++) {
        if (base->terms[term].count > 1)
            consider(&search, DROP, term, NULL, 0);
        for (int index = 0; index < base->terms[term].count; index++)
            consider_factor(&search, term, index, substitutes);
    }

    GArray *moves = g_array_new(FALSE, FALSE, sizeof(PlMode));
    for (int kind = 0; kind < KINDS; kind++) {
        for (int i = 0; i < kept_of_kind[kind] && isfinite(search.best[kind][i].score); i++)
            g_array_append_val(moves, search.best[kind][i].mode);
    }
    search_clear(&search);
    return moves;
}

PlModel pl_fit_formula(PlSubset *subset, const PlMode *mode)
{
    PlModel model = pl_model_of(mode);
    pl_fit(subset, &model);
    pl_score(subset, &model);
    if (!mode->count || model.modes[0].coefficients[0] >= 0)
        return model;
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, &model);
    PlModel bound = model;
    bound.modes[0].through_zero = TRUE;
    if (!pl_guess_coefficients(subset, posterior, model.modes[0].sigma, &bound.modes[0]))
        return model;
    pl_fit(subset, &bound);
    pl_score(subset, &bound);
    return bound.score < model.score ? bound : model;
}
