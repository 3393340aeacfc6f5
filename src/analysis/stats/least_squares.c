#include "analysis/stats/least_squares.h"

#include <math.h>
#include <string.h>

/* A column with less than this share of its square outside the span of the others is collinear with them. */
static const double LEAST_PIVOT = 1e-11;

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

double pl_weighted_sum(const double *weights, const double *values, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += weights[i] ? weights[i] * values[i] : 0;
    return sum;
}

void pl_orthogonalise(double *vectors, guint count, size_t n)
{
    for (double *later = vectors; later < vectors + count * n; later += n) {
        for (const double *earlier = vectors; earlier < later; earlier += n) {
            double length = pl_weighted_sum(earlier, earlier, n);
            double overlap = length > 0 ? pl_weighted_sum(earlier, later, n) / length : 0;
            for (size_t i = 0; i < n; i++)
                later[i] -= overlap * earlier[i];
        }
    }
}

double pl_damp_residual(double residual, double sigma)
{
    double bend = PL_HUBER_SIGMAS * sigma;
    return fabs(residual) <= bend ? residual : copysign(sqrt(bend * fabs(residual)), residual);
}
