#include "analysis/infer/model/posterior.h"

#include "analysis/stats/kernels.h"

#include <math.h>
#include <string.h>

/* Outliers are spread evenly over this many natural logarithms. */
static const double BACKGROUND_WIDTH = 10;
static const double GREATEST_OUTLIER_SHARE = 0.25;
/* With few calls, calling one an outlier is too easy a way out: the limit on outliers is halved at this many.
 */
static const double OUTLIER_LIMIT_HALVES_AT = 40;

PlPosterior *pl_posterior_alloc(size_t calls, int modes)
{
    PlPosterior *posterior = g_new0(PlPosterior, 1);
    for (int k = 0; k < modes; k++) {
        posterior->medians[k] = g_new(double, calls);
        posterior->residuals[k] = g_new(double, calls);
        posterior->shares[k] = g_new(double, calls);
        posterior->irls_weights[k] = g_new(double, calls);
    }
    posterior->log_densities = g_new(double, calls);
    return posterior;
}

void pl_posterior_free(PlPosterior *posterior)
{
    for (int k = 0; k < PL_MAX_COMPONENTS; k++) {
        g_free(posterior->medians[k]);
        g_free(posterior->residuals[k]);
        g_free(posterior->shares[k]);
        g_free(posterior->irls_weights[k]);
    }
    g_free(posterior->log_densities);
    g_free(posterior);
}

void pl_posterior_find_residuals(PlPosterior *posterior, PlSubset *subset, const PlModel *model)
{
    for (int k = 0; k < model->count; k++) {
        pl_subset_predict(subset, &model->modes[k], posterior->medians[k]);
        pl_symlog(posterior->irls_weights[k], posterior->medians[k], subset->dataset->scale.knee,
                  subset->size);
        memcpy(posterior->residuals[k], subset->log_costs, subset->size * sizeof(double));
        pl_add_scaled(posterior->residuals[k], -1, posterior->irls_weights[k], subset->size);
    }
}

void pl_posterior_find_shares(PlPosterior *posterior, const PlSubset *subset, const PlModel *model)
{
    size_t n = subset->size;
    double outlier = fmax(model->outlier_share, PL_LEAST_OUTLIER_SHARE);
    g_autofree double *densities = g_new(double, n);
    pl_fill(densities, outlier / BACKGROUND_WIDTH, n);
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        pl_student(posterior->shares[k], posterior->irls_weights[k], posterior->residuals[k], mode->sigma,
                   mode->probability * (1 - outlier), n);
        pl_add_scaled(densities, 1, posterior->shares[k], n);
    }
    pl_log(posterior->log_densities, densities, n);
    posterior->loss = -pl_dot(posterior->log_densities, subset->weights, n);
    pl_invert(densities, densities, n);
    for (int k = 0; k < model->count; k++)
        pl_multiply(posterior->shares[k], posterior->shares[k], densities, n);
}

PlPosterior *pl_posterior_new(PlSubset *subset, const PlModel *model)
{
    PlPosterior *posterior = pl_posterior_alloc(subset->size, model->count);
    pl_posterior_find_residuals(posterior, subset, model);
    pl_posterior_find_shares(posterior, subset, model);
    return posterior;
}

int pl_posterior_mode(const PlPosterior *posterior, const PlModel *model, size_t i)
{
    int best = 0;
    for (int k = 1; k < model->count; k++)
        best = posterior->shares[k][i] > posterior->shares[best][i] ? k : best;
    return best;
}

double pl_posterior_inlier(const PlPosterior *posterior, const PlModel *model, size_t i)
{
    double share = 0;
    for (int k = 0; k < model->count; k++)
        share += posterior->shares[k][i];
    return share;
}

void pl_posterior_weights(const PlPosterior *posterior, const PlSubset *subset, int k, double *weights)
{
    pl_multiply(weights, subset->weights, posterior->shares[k], subset->size);
    pl_multiply(weights, weights, posterior->irls_weights[k], subset->size);
}

/* Dividing by the sum of the weights has the same fixed point as dividing by the count, and nears it sooner.
 */
double pl_posterior_sigma(const PlPosterior *posterior, const PlSubset *subset, int k, const double *weights,
                          double freedom)
{
    g_autofree double *weighted = g_new(double, subset->size);
    pl_multiply(weighted, weights, posterior->residuals[k], subset->size);
    double squares = pl_dot(weighted, posterior->residuals[k], subset->size),
           mass = pl_sum(weights, subset->size);
    return fmax(sqrt(squares / fmax(mass - freedom, mass / 4)), subset->least_sigma);
}

double pl_posterior_outlier_share(const PlPosterior *posterior, const PlSubset *subset, const PlModel *model)
{
    double inliers = 0,
           limit = GREATEST_OUTLIER_SHARE * subset->mass / (subset->mass + OUTLIER_LIMIT_HALVES_AT);
    for (int k = 0; k < model->count; k++)
        inliers += pl_dot(subset->weights, posterior->shares[k], subset->size);
    return fmax(fmin(1 - inliers / subset->mass, limit), PL_LEAST_OUTLIER_SHARE);
}
