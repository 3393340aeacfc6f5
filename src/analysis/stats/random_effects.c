#include "analysis/stats/random_effects.h"

#include <math.h>

/* Standard deviations are tried on a ladder: 0, and then in equal ratios up to the greatest. */
enum { RUNGS = 14 };
static const double GREATEST_DEVIATION = 0.6, RUNG_RATIO = 1.5;
/* The width of a prior on a standard deviation, on the log scale. */
static const double PRIOR_WIDTH = 0.7;
/* Places this far apart have a correlation of about a half. */
static const double CORRELATION_LENGTH = 3;

static double deviation_at(int rung)
{
    return rung ? GREATEST_DEVIATION * pow(RUNG_RATIO, rung - RUNGS) : 0;
}

/* Minus the log marginal likelihood at a rung, less what it is with no effects. */
typedef double (*Objective)(int rung, gpointer problem);

/* Climbs from @rung. The low rungs are nearly level, so from 0 it starts again in the middle. */
static int best_rung(Objective objective, gpointer problem, int rung)
{
    rung = rung ? rung : RUNGS / 2;
    double best = objective(rung, problem), next;
    for (int step = 1, start = rung; step >= -1 && rung == start; step -= 2) {
        while (rung + step > 0 && rung + step <= RUNGS && (next = objective(rung + step, problem)) < best) {
            best = next;
            rung += step;
        }
    }
    return best < objective(0, problem) ? rung : 0;
}

static double prior_cost(const PlClusters *clusters, int rung)
{
    double score = clusters->likely ? log(deviation_at(rung) / clusters->likely) / PRIOR_WIDTH : 0;
    return score * score / 2;
}

static double cluster_objective(int rung, gpointer problem)
{
    const PlClusters *clusters = problem;
    double variance = deviation_at(rung) * deviation_at(rung), sum = prior_cost(clusters, rung);
    for (const PlCluster *cluster = clusters->clusters;
         rung && cluster < clusters->clusters + clusters->count; cluster++) {
        double inflation = 1 + variance * cluster->precision;
        sum += (log(inflation) - variance * cluster->sum * cluster->sum / inflation) / 2;
    }
    return sum;
}

typedef struct {
    const PlClusters *inner, *outer;
    int outer_rung;
} Hierarchy;

/* An inner cluster tells less of its parent, the more it may differ from it. */
static double hierarchy_objective(int rung, gpointer problem)
{
    Hierarchy *hierarchy = problem;
    const PlClusters *inner = hierarchy->inner, *outer = hierarchy->outer;
    if (!outer->count)
        return cluster_objective(rung, (gpointer)inner);
    for (guint i = 0; i < outer->count; i++)
        outer->clusters[i] = (PlCluster){ 0 };
    double variance = deviation_at(rung) * deviation_at(rung);
    for (const PlCluster *cluster = inner->clusters; cluster < inner->clusters + inner->count; cluster++) {
        outer->clusters[cluster->parent].precision +=
            cluster->precision / (1 + variance * cluster->precision);
        outer->clusters[cluster->parent].sum += cluster->sum / (1 + variance * cluster->precision);
    }
    hierarchy->outer_rung = best_rung(cluster_objective, (gpointer)outer, hierarchy->outer_rung);
    return cluster_objective(rung, (gpointer)inner) +
           cluster_objective(hierarchy->outer_rung, (gpointer)outer);
}

static void shrink(const PlClusters *clusters, const PlCluster *parents, int rung, PlEffectsFit *fit)
{
    double variance = deviation_at(rung) * deviation_at(rung);
    fit->cost += clusters->count ? prior_cost(clusters, rung) : 0;
    for (PlCluster *cluster = clusters->clusters; cluster < clusters->clusters + clusters->count; cluster++) {
        double base = parents ? parents[cluster->parent].level : 0,
               inflation = 1 + variance * cluster->precision,
               own = variance * (cluster->sum - base * cluster->precision) / inflation;
        own = CLAMP(own, -clusters->bound, clusters->bound);
        cluster->level = base + own;
        fit->cost += rung ? (log(inflation) + own * own / variance) / 2 : 0;
        fit->freedom += 1 - 1 / inflation;
    }
}

PlEffectsFit pl_fit_levels(const PlClusters *inner, const PlClusters *outer)
{
    Hierarchy hierarchy = { inner, outer, 0 };
    int rung = best_rung(hierarchy_objective, &hierarchy, 0);
    hierarchy_objective(rung, &hierarchy);
    PlEffectsFit fit = { 0 };
    shrink(outer, NULL, hierarchy.outer_rung, &fit);
    shrink(inner, outer->count ? outer->clusters : NULL, rung, &fit);
    return fit;
}

typedef double Matrix[PL_SPLINE_SIZE][PL_SPLINE_SIZE];

/* Replaces the lower triangle of a positive definite matrix by its Cholesky factor. */
static void factorise(Matrix matrix, int size)
{
    for (int i = 0; i < size; i++) {
        for (int j = 0; j <= i; j++) {
            double sum = matrix[i][j];
            for (int k = 0; k < j; k++)
                sum -= matrix[i][k] * matrix[j][k];
            matrix[i][j] = i == j ? sqrt(sum) : sum / matrix[j][j];
        }
    }
}

/* The Cholesky factor of a Matern 3/2 correlation matrix. Its first rows serve for fewer coefficients. */
static const double (*correlation_root(void))[PL_SPLINE_SIZE]
{
    static Matrix root;
    static gsize is_made;
    if (g_once_init_enter(&is_made)) {
        for (int i = 0; i < PL_SPLINE_SIZE; i++) {
            for (int j = 0; j <= i; j++) {
                double distance = sqrt(3) * (i - j) / CORRELATION_LENGTH;
                root[i][j] = (1 + distance) * exp(-distance);
            }
        }
        factorise(root, PL_SPLINE_SIZE);
        g_once_init_leave(&is_made, TRUE);
    }
    return root;
}

/* Ridge regression in the variables that make the prior standard normal. */
typedef struct {
    int size;
    Matrix gram;
    double right[PL_SPLINE_SIZE];
    /* Of the last rung tried */
    double solution[PL_SPLINE_SIZE], occam;
} Ridge;

static double ridge_objective(int rung, gpointer problem)
{
    Ridge *ridge = problem;
    double deviation = deviation_at(rung), determinant = 1, explained = 0, *z = ridge->solution;
    Matrix factor;
    for (int i = 0; i < ridge->size; i++) {
        for (int j = 0; j <= i; j++)
            factor[i][j] = (i == j) + deviation * deviation * ridge->gram[i][j];
    }
    factorise(factor, ridge->size);
    for (int i = 0; i < ridge->size; i++) {
        z[i] = deviation * ridge->right[i];
        for (int j = 0; j < i; j++)
            z[i] -= factor[i][j] * z[j];
        z[i] /= factor[i][i];
        explained += z[i] * z[i];
        determinant *= factor[i][i];
    }
    for (int i = ridge->size; i--;) {
        for (int j = i + 1; j < ridge->size; j++)
            z[i] -= factor[j][i] * z[j];
        z[i] /= factor[i][i];
    }
    ridge->occam = log(determinant);
    return ridge->occam - explained / 2;
}

/* Returns the first coefficient that bears on @place. */
static inline int basis_at(double place, double basis[PL_SPLINE_REACH])
{
    int first = (int)place;
    double t = place - first;
    basis[0] = (1 - t) * (1 - t) / 2;
    basis[2] = t * t / 2;
    basis[1] = 1 - basis[0] - basis[2];
    return first;
}

static void make_ridge(Ridge *ridge, const PlSpline *spline, const PlSeries *series, guint count)
{
    Matrix gram = { 0 }, half = { 0 };
    double right[PL_SPLINE_SIZE] = { 0 }, basis[PL_SPLINE_REACH];
    int size = 0;
    for (const PlSeries *part = series; part < series + count; part++) {
        for (size_t i = 0; i < part->n; i++) {
            int first = basis_at(part->places[i], basis);
            size = MAX(size, first + PL_SPLINE_REACH);
#pragma GCC unroll 3
            for (int a = 0; a < PL_SPLINE_REACH; a++) {
                double weighted = part->precisions[i] * basis[a];
                right[first + a] += weighted * part->residuals[i];
#pragma GCC unroll 3
                for (int b = 0; b <= a; b++)
                    gram[first + a][first + b] += weighted * basis[b];
            }
        }
    }
    const double(*root)[PL_SPLINE_SIZE] = correlation_root();
    for (int i = 0; i < size; i++) {
        for (int k = MAX(i + 1 - PL_SPLINE_REACH, 0); k < MIN(i + PL_SPLINE_REACH, size); k++) {
            double entry = gram[MAX(i, k)][MIN(i, k)];
            right[i] += entry * spline->coefficients[k];
            for (int j = 0; j <= k; j++)
                half[i][j] += entry * root[k][j];
        }
    }
    *ridge = (Ridge){ .size = size };
    for (int k = 0; k < size; k++) {
        for (int i = 0; i <= k; i++) {
            ridge->right[i] += root[k][i] * right[k];
            for (int j = 0; j <= i; j++)
                ridge->gram[i][j] += root[k][i] * half[k][j];
        }
    }
}

PlEffectsFit pl_fit_spline(PlSpline *spline, const PlSeries *series, guint count)
{
    Ridge ridge;
    make_ridge(&ridge, spline, series, count);
    int last_rung = spline->rung, rung = spline->rung = best_rung(ridge_objective, &ridge, last_rung);
    if (!rung && !last_rung)
        return (PlEffectsFit){ 0 };
    /* The degrees of freedom are the slope of the Occam factor against the log of the deviation. */
    ridge_objective(rung + 1, &ridge);
    double higher_occam = ridge.occam, change[PL_SPLINE_SIZE], basis[PL_SPLINE_REACH];
    ridge_objective(rung, &ridge);
    PlEffectsFit fit = { ridge.occam, rung ? (higher_occam - ridge.occam) / log(RUNG_RATIO) : 0 };
    const double(*root)[PL_SPLINE_SIZE] = correlation_root();
    for (int i = 0; i < ridge.size; i++) {
        fit.cost += ridge.solution[i] * ridge.solution[i] / 2;
        change[i] = -spline->coefficients[i];
        for (int j = 0; j <= i; j++)
            change[i] += deviation_at(rung) * root[i][j] * ridge.solution[j];
        spline->coefficients[i] += change[i];
    }
    for (const PlSeries *part = series; part < series + count; part++) {
        for (size_t i = 0; i < part->n; i++) {
            const double *near = change + basis_at(part->places[i], basis);
            part->residuals[i] -= basis[0] * near[0] + basis[1] * near[1] + basis[2] * near[2];
        }
    }
    return fit;
}
