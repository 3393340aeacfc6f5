#include "analysis/stats/quantile.h"

#include <math.h>
#include <string.h>

/* A column with less than this share of its square outside the span of the others is collinear with them. */
static const double LEAST_PIVOT = 1e-11;
enum { LEAST_BLOCK_ROWS = 3, RADIX = 256 };

gboolean pl_solve(const PlEquations *equations, int first, double solution[PL_MAX_UNKNOWNS])
{
    /* Factor the matrix as L D L', with a unit diagonal in L. */
    double lower[PL_MAX_UNKNOWNS][PL_MAX_UNKNOWNS], pivots[PL_MAX_UNKNOWNS];
    memset(solution, 0, PL_MAX_UNKNOWNS * sizeof *solution);
    for (int i = first; i < equations->size; i++) {
        pivots[i] = equations->matrix[i][i];
        solution[i] = equations->right[i];
        for (int j = first; j < i; j++) {
            double sum = equations->matrix[i][j];
            for (int k = first; k < j; k++)
                sum -= lower[i][k] * pivots[k] * lower[j][k];
            lower[i][j] = sum / pivots[j];
            pivots[i] -= lower[i][j] * sum;
            solution[i] -= lower[i][j] * solution[j];
        }
        if (!(pivots[i] > LEAST_PIVOT * equations->matrix[i][i]) || !isfinite(solution[i]))
            return FALSE;
    }
    for (int i = equations->size - 1; i >= first; i--) {
        solution[i] /= pivots[i];
        for (int j = i + 1; j < equations->size; j++)
            solution[i] -= lower[j][i] * solution[j];
    }
    return TRUE;
}

/* An integer that sorts as @value does. */
static guint64 sort_key(double value)
{
    const guint64 sign = G_GUINT64_CONSTANT(1) << 63;
    guint64 bits;
    value += 0.0; /* -0 becomes 0. */
    memcpy(&bits, &value, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

/* A radix sort that skips the bytes in which no two keys differ: most of them, for whole numbers. */
guint32 *pl_sort_order(const double *values, size_t n)
{
    g_autofree guint64 *keys = g_new(guint64, n);
    guint32 *order = g_new(guint32, n), *spare = g_new(guint32, n);
    guint64 varying = 0;
    for (size_t i = 0; i < n; i++) {
        keys[i] = sort_key(values[i]);
        varying |= keys[i] ^ keys[0];
        order[i] = i;
    }
    for (int shift = 0; shift < 64; shift += 8) {
        if ((varying >> shift) % RADIX == 0)
            continue;
        guint32 starts[RADIX + 1] = { 0 };
        for (size_t i = 0; i < n; i++)
            starts[(keys[i] >> shift) % RADIX + 1]++;
        for (int digit = 0; digit < RADIX; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < n; i++)
            spare[starts[(keys[order[i]] >> shift) % RADIX]++] = order[i];
        guint32 *sorted = spare;
        spare = order;
        order = sorted;
    }
    g_free(spare);
    return order;
}

double pl_weighted_quantile(const double *values, const double *weights, const guint32 *order, size_t n,
                            double p)
{
    double wanted = 0, last = 0;
    for (size_t i = 0; i < n; i++)
        wanted += weights[i];
    /* The nudge keeps rounding from deciding which of two middle values is the median. */
    wanted *= p * (1 - 1e-9);
    for (size_t i = 0; i < n && wanted > 0; i++) {
        wanted -= weights[order[i]];
        last = values[order[i]];
    }
    return last;
}

double pl_weighted_median(const double *values, const double *weights, size_t n)
{
    g_autofree guint32 *order = pl_sort_order(values, n);
    return pl_weighted_quantile(values, weights, order, n, 0.5);
}

/* The method of moments of a one-way analysis of variance. */
PlDrift pl_drift(const double *values, const double *weights, size_t n)
{
    size_t blocks = MIN(PL_BLOCKS, n / LEAST_BLOCK_ROWS);
    double mass = 0, mass_squares = 0, sum = 0, squares = 0, between = 0;
    for (size_t block = 0; block < blocks; block++) {
        double block_mass = 0, block_sum = 0;
        for (size_t i = block * n / blocks; i < (block + 1) * n / blocks; i++) {
            block_mass += weights[i];
            mass_squares += weights[i] * weights[i];
            block_sum += weights[i] * values[i];
            squares += weights[i] * values[i] * values[i];
        }
        mass += block_mass;
        sum += block_sum;
        between += block_mass > 0 ? block_sum * block_sum / block_mass : 0;
    }
    if (blocks < 2 || !(mass > 0))
        return (PlDrift){ 0, 0 };
    double total = (squares - sum * sum / mass) / mass, within = (squares - between) / mass;
    double count = mass * mass / mass_squares;
    if (!(total > 0) || count <= (double)blocks)
        return (PlDrift){ 0, 0 };
    double variance = fmax(0, total - within * (count - 1) / (count - (double)blocks));
    return (PlDrift){ variance, fmin(1, variance / total) };
}
