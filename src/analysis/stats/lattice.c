#include "analysis/stats/lattice.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

enum { MOST_VALUES = 2000 };
static const double LEAST_TIED_SHARE = 0.1, LEAST_SHARE_ON_LATTICE = 0.95, TOLERANCE = 0.01;
/* An error in the step adds up, so the lattice is tested only this far from the commonest value. */
static const double TESTED_STEPS = 8;

/* Tries the distance from the commonest value, sorted[mode], to the next that is over @slack away. */
static double step_beside(const double *sorted, size_t n, size_t mode, double slack)
{
    size_t next = mode;
    while (next < n && sorted[next] <= sorted[mode] + slack)
        next++;
    for (next = next < n ? next : mode; next && fabs(sorted[next] - sorted[mode]) <= slack;)
        next--;
    double step = fabs(sorted[next] - sorted[mode]), allowed = fmax(slack, TOLERANCE * step), near = 0,
           on = 0;
    if (step <= 4 * slack)
        return 0;
    /* Any two values lie on some lattice, but seldom on a fine one, or on one through a third or through 0.
     */
    gboolean is_likely =
        step <= 2 * fmin(sorted[mode], sorted[next]) || fabs(remainder(sorted[mode], step)) <= allowed;
    for (size_t i = 0; i < n; i++) {
        double distance = sorted[i] - sorted[mode];
        if (fabs(distance) > TESTED_STEPS * step)
            continue;
        gboolean is_on = fabs(remainder(distance, step)) <= allowed;
        near++;
        on += is_on;
        is_likely |= is_on && fabs(distance) > allowed && fabs(sorted[i] - sorted[next]) > 2 * allowed;
    }
    return is_likely && on >= LEAST_SHARE_ON_LATTICE * near ? step : 0;
}

double pl_lattice_step(const double *values, size_t n)
{
    double sorted[MOST_VALUES];
    size_t count = 0, ties = 0, mode = 0, most = 0;
    gboolean are_whole = TRUE;
    for (size_t i = 0; i < n; i += 1 + n / MOST_VALUES) {
        sorted[count] = values[i];
        count += isfinite(values[i]) != 0;
    }
    gsl_sort(sorted, 1, count);
    for (size_t i = 0, first = 0; i < count; i++) {
        first = sorted[i] == sorted[first] ? first : i;
        ties += i > first;
        mode = i - first > most ? i : mode;
        most = MAX(most, i - first);
        are_whole &= sorted[i] == trunc(sorted[i]);
    }
    if (!ties || (double)ties < LEAST_TIED_SHARE * (double)count)
        return 0;
    double step = are_whole ? step_beside(sorted, count, mode, 1) : 0;
    return step ? step : step_beside(sorted, count, mode, 0);
}
