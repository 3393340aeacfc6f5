#include "analysis/infer/model/fit.h"

#include "analysis/stats/kernels.h"
#include "analysis/infer/model/identifiability.h"

#include <math.h>
#include <string.h>

enum { MAX_ITERATIONS = 40 };
/* Strays are spread evenly over this many natural logarithms. */
static const double BACKGROUND_WIDTH = 10;
static const double FIRST_STRAY = 0.02, LEAST_STRAY = 0.002, GREATEST_STRAY = 0.25;
/* With few calls, calling one a stray is too easy a way out: the limit on strays is halved at this many. */
static const double STRAY_LIMIT_HALVES_AT = 40;
static const double CONVERGED_NATS = 0.02, CONVERGED_PER_CALL = 2e-5, TOLERATED_RISE = 0.5;
static const double LEAST_PROBABILITY = 1e-6, CLIP_SIGMAS = 3;
/* In nats, for each mode after the first, on top of BIC's charge for its probability. */
static const double MODE_PRICE = 5;
/* More than a formula can gain over a constant, unless it cuts the noise twentyfold. */
static const double UNSUPPORTED_PRICE_PER_CALL = 3;

static PlView *view_alloc(size_t n, int modes)
{
    PlView *view = g_new0(PlView, 1);
    for (int k = 0; k < modes; k++) {
        view->medians[k] = g_new(double, n);
        view->residuals[k] = g_new(double, n);
        view->shares[k] = g_new(double, n);
        view->pulls[k] = g_new(double, n);
    }
    view->log_densities = g_new(double, n);
    return view;
}

void pl_view_free(PlView *view)
{
    for (int k = 0; k < PL_MAX_COMPONENTS; k++) {
        g_free(view->medians[k]);
        g_free(view->residuals[k]);
        g_free(view->shares[k]);
        g_free(view->pulls[k]);
    }
    g_free(view->log_densities);
    g_free(view);
}

static void find_residuals(PlView *view, PlFrame *frame, const PlModel *model)
{
    for (int k = 0; k < model->count; k++) {
        pl_frame_predict(frame, &model->modes[k], view->medians[k]);
        pl_soft_log(view->pulls[k], view->medians[k], frame->study->scale.knee, frame->size);
        memcpy(view->residuals[k], frame->levels, frame->size * sizeof(double));
        pl_add_scaled(view->residuals[k], -1, view->pulls[k], frame->size);
    }
}

static void find_shares(PlView *view, const PlFrame *frame, const PlModel *model)
{
    size_t n = frame->size;
    double stray = fmax(model->stray, LEAST_STRAY);
    g_autofree double *densities = g_new(double, n);
    pl_fill(densities, stray / BACKGROUND_WIDTH, n);
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        pl_student(view->shares[k], view->pulls[k], view->residuals[k], mode->sigma,
                   mode->probability * (1 - stray), n);
        pl_add_scaled(densities, 1, view->shares[k], n);
    }
    pl_log(view->log_densities, densities, n);
    view->loss = -pl_dot(view->log_densities, frame->weights, n);
    pl_invert(densities, densities, n);
    for (int k = 0; k < model->count; k++)
        pl_multiply(view->shares[k], view->shares[k], densities, n);
}

PlView *pl_view_new(PlFrame *frame, const PlModel *model)
{
    PlView *view = view_alloc(frame->size, model->count);
    find_residuals(view, frame, model);
    find_shares(view, frame, model);
    return view;
}

int pl_view_mode(const PlView *view, const PlModel *model, size_t i)
{
    int best = 0;
    for (int k = 1; k < model->count; k++)
        best = view->shares[k][i] > view->shares[best][i] ? k : best;
    return best;
}

double pl_view_regular(const PlView *view, const PlModel *model, size_t i)
{
    double share = 0;
    for (int k = 0; k < model->count; k++)
        share += view->shares[k][i];
    return share;
}

double pl_view_drift(const PlView *view, const PlFrame *frame, const PlModel *model)
{
    g_autofree double *clipped = g_new(double, frame->size);
    for (size_t i = 0; i < frame->size; i++) {
        int k = pl_view_mode(view, model, i);
        double limit = CLIP_SIGMAS * model->modes[k].sigma;
        clipped[i] = CLAMP(view->residuals[k][i], -limit, limit);
    }
    return sqrt(pl_drift(clipped, frame->weights, frame->size).variance);
}

PlEquations pl_fit_equations(PlFrame *frame, const PlMode *mode, const double *weights, const double *slopes,
                             const double *residuals)
{
    size_t n = frame->size;
    PlEquations equations = { .size = 1 + mode->count };
    g_autofree double *weighted = g_new(double, n);
    double *columns[1 + PL_MAX_TERMS] = { 0 };
    for (int i = 0; i <= mode->count; i++) {
        if (i) {
            columns[i] = g_new(double, n);
            pl_multiply(columns[i], pl_frame_term(frame, &mode->terms[i - 1], columns[i]), slopes, n);
        }
        pl_multiply(weighted, i ? columns[i] : slopes, weights, n);
        equations.right[i] = pl_dot(weighted, residuals, n);
        for (int j = 0; j <= i; j++)
            equations.matrix[i][j] = pl_dot(weighted, j ? columns[j] : slopes, n);
    }
    for (int i = 1; i <= mode->count; i++)
        g_free(columns[i]);
    return equations;
}

/* One M step of EM. A mode's coefficients take one Gauss-Newton step. */
static void improve(PlFrame *frame, PlModel *model, const PlView *view, gboolean spread_only)
{
    size_t n = frame->size;
    g_autofree double *weights = g_new(double, n);
    g_autofree double *scratch = g_new(double, n);
    double masses[PL_MAX_COMPONENTS] = { 0 }, regular = 0;
    for (int k = 0; k < model->count; k++) {
        PlMode *mode = &model->modes[k];
        masses[k] = pl_dot(frame->weights, view->shares[k], n) + LEAST_PROBABILITY * frame->mass;
        regular += masses[k];
        pl_multiply(weights, frame->weights, view->shares[k], n);
        double pull = pl_dot(weights, view->pulls[k], n);
        pl_multiply(weights, weights, view->pulls[k], n);
        pl_multiply(scratch, view->residuals[k], view->residuals[k], n);
        /* Dividing by the sum of pulls has the same fixed point as dividing by the count, and nears it
         * sooner. */
        double freedom = fmax(pull - (spread_only ? 0 : 1 + mode->count), pull / 4);
        if (freedom > 0)
            mode->sigma = fmax(sqrt(pl_dot(weights, scratch, n) / freedom), frame->least_sigma);
        if (spread_only)
            continue;
        pl_soft_log_slope(scratch, view->medians[k], frame->study->scale.knee, n);
        PlEquations equations = pl_fit_equations(frame, mode, weights, scratch, view->residuals[k]);
        double step[PL_MAX_UNKNOWNS];
        if (pl_solve(&equations, mode->through_zero, step)) {
            for (int i = 0; i <= mode->count; i++)
                mode->coefficients[i] += step[i];
        }
    }
    for (int k = 0; k < model->count && !spread_only; k++)
        model->modes[k].probability = masses[k] / regular;
    double limit = GREATEST_STRAY * frame->mass / (frame->mass + STRAY_LIMIT_HALVES_AT);
    model->stray = fmax(fmin(1 - regular / frame->mass, limit), LEAST_STRAY);
}

static void start_spread(const PlFrame *frame, PlModel *model, const PlView *view)
{
    model->stray = fmax(model->stray, FIRST_STRAY * frame->mass / (frame->mass + STRAY_LIMIT_HALVES_AT));
    for (int k = 0; k < model->count; k++) {
        PlMode *mode = &model->modes[k];
        if (mode->sigma == 0) {
            for (size_t i = 0; i < frame->size; i++)
                mode->sigma += frame->weights[i] * fabs(view->residuals[k][i]);
            mode->sigma /= frame->mass;
        }
        mode->sigma = fmax(mode->sigma, frame->least_sigma);
    }
}

static void step_halfway_back(PlModel *model, const PlModel *last)
{
    for (int k = 0; k < model->count; k++) {
        for (int i = 0; i <= model->modes[k].count; i++)
            model->modes[k].coefficients[i] =
                (model->modes[k].coefficients[i] + last->modes[k].coefficients[i]) / 2;
    }
}

static void fit(PlFrame *frame, PlModel *model, gboolean spread_only)
{
    g_autoptr(PlView) view = view_alloc(frame->size, model->count);
    find_residuals(view, frame, model);
    start_spread(frame, model, view);
    PlModel best = *model;
    best.loss = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        if (iteration && !spread_only)
            find_residuals(view, frame, model);
        find_shares(view, frame, model);
        model->loss = view->loss;
        double gain = best.loss - model->loss;
        if (!(gain > -TOLERATED_RISE)) {
            step_halfway_back(model, &best);
            continue;
        }
        best = *model;
        if (gain < CONVERGED_NATS + CONVERGED_PER_CALL * frame->mass)
            break;
        improve(frame, model, view, spread_only);
    }
    *model = best;
    model->score = model->loss + (model->count - 1) * (MODE_PRICE + log(1 + frame->mass) / 2);
    model->unsupported = FALSE;
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        model->score += pl_mode_price(frame->study, mode, mode->probability * frame->mass);
        model->unsupported |= !spread_only && !pl_mode_is_supported(frame, mode);
    }
    model->score += model->unsupported ? UNSUPPORTED_PRICE_PER_CALL * frame->mass : 0;
}

void pl_fit(PlFrame *frame, PlModel *model)
{
    fit(frame, model, FALSE);
}

void pl_fit_spread(PlFrame *frame, PlModel *model)
{
    fit(frame, model, TRUE);
}

PlModel pl_fit_constant(PlFrame *frame)
{
    PlMode mode = { .coefficients = { pl_weighted_median(frame->costs, frame->weights, frame->size) } };
    PlModel model = pl_model_of(&mode);
    pl_fit(frame, &model);
    return model;
}

typedef struct {
    double median, probability;
} Atom;

static void sorted_atoms(const PlView *view, const PlModel *model, size_t i, Atom *atoms)
{
    for (int k = 0; k < model->count; k++) {
        int place = k;
        for (; place > 0 && atoms[place - 1].median > view->medians[k][i]; place--)
            atoms[place] = atoms[place - 1];
        atoms[place] = (Atom){ view->medians[k][i], model->modes[k].probability };
    }
}

double pl_model_distance(PlFrame *frame, const PlModel *a, const PlModel *b)
{
    g_autoptr(PlView) view_a = view_alloc(frame->size, a->count);
    g_autoptr(PlView) view_b = view_alloc(frame->size, b->count);
    for (int k = 0; k < a->count; k++)
        pl_frame_predict(frame, &a->modes[k], view_a->medians[k]);
    for (int k = 0; k < b->count; k++)
        pl_frame_predict(frame, &b->modes[k], view_b->medians[k]);
    const PlScale *scale = &frame->study->scale;
    double slack = scale->tick > 0 ? scale->tick : scale->knee, sum = 0;
    if (a->count == 1 && b->count == 1)
        return pl_relative_squares(view_a->medians[0], view_b->medians[0], frame->weights, slack,
                                   frame->size) /
               frame->mass;

    for (size_t i = 0; i < frame->size; i++) {
        Atom from[PL_MAX_COMPONENTS], to[PL_MAX_COMPONENTS];
        sorted_atoms(view_a, a, i, from);
        sorted_atoms(view_b, b, i, to);
        double distance = 0;
        for (int j = 0, k = 0; j < a->count && k < b->count;) {
            double moved = MIN(from[j].probability, to[k].probability);
            distance += moved * 2 * fabs(from[j].median - to[k].median) /
                        (fabs(from[j].median) + fabs(to[k].median) + slack);
            j += (from[j].probability -= moved) <= 0;
            k += (to[k].probability -= moved) <= 0;
        }
        sum += frame->weights[i] * distance * distance;
    }
    return sum / frame->mass;
}
