#include "analysis/stats/proportion.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

/* Keeps the logarithms finite. */
static const double LEAST_SHARE = 1e-12;

double pl_share_error(double share, double count)
{
    return sqrt(share * (1 - share) / count);
}

/* The Kullback-Leibler divergence of one coin from another. */
static double divergence(double share, double expected)
{
    share = CLAMP(share, LEAST_SHARE, 1 - LEAST_SHARE);
    expected = CLAMP(expected, LEAST_SHARE, 1 - LEAST_SHARE);
    return fmax(0, share * log(share / expected) + (1 - share) * log((1 - share) / (1 - expected)));
}

double pl_share_score(double share, double count, double expected, double expected_count)
{
    double deviance = count * divergence(share, expected);
    if (isfinite(expected_count)) {
        double pooled = (share * count + expected * expected_count) / (count + expected_count);
        deviance = count * divergence(share, pooled) + expected_count * divergence(expected, pooled);
    }
    return copysign(sqrt(2 * deviance), share - expected);
}

double pl_critical_score(double alpha)
{
    return gsl_cdf_ugaussian_Qinv(alpha);
}
