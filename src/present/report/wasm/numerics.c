/* What libm and GSL have, and a browser has not. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_roots.h>
#include <math.h>

enum { FRACTION_DEPTH = 50, TAIL_SCORE = 3, MOST_NEWTON_STEPS = 100 };
static const double SQRT_2_PI = 2.5066282746310002, SCORE_PRECISION = 1e-14;

double fmax(double x, double y)
{
    return x > y || isnan(y) ? x : y;
}

double fmin(double x, double y)
{
    return x < y || isnan(y) ? x : y;
}

static double normal_density(double z)
{
    return exp(-z * z / 2) / SQRT_2_PI;
}

/* A power series in the middle, and Laplace's continued fraction in the tails. */
static double normal_share(double z)
{
    if (fabs(z) < TAIL_SCORE) {
        double sum = 0, term = z;
        for (int odd = 3; sum + term != sum; odd += 2) {
            sum += term;
            term *= z * z / odd;
        }
        return 0.5 + sum * normal_density(z);
    }
    double fraction = fabs(z);
    for (int depth = FRACTION_DEPTH; depth > 0; depth--)
        fraction = fabs(z) + depth / fraction;
    return z > 0 ? 1 - normal_density(z) / fraction : normal_density(z) / fraction;
}

double erfc(double x)
{
    return 2 * normal_share(-x * G_SQRT2);
}

/* From the middle, Newton's method never overshoots. */
double gsl_cdf_ugaussian_Pinv(double p)
{
    double z = 0, step = 1;
    for (int i = 0; i < MOST_NEWTON_STEPS && fabs(step) > SCORE_PRECISION; i++) {
        step = (fmin(p, 1 - p) - normal_share(z)) / normal_density(z);
        z += step;
    }
    return p > 0.5 ? -z : z;
}

void gsl_root_fsolver_iterate(gsl_root_fsolver *solver)
{
    double middle = (solver->low + solver->high) / 2;
    *(solver->function->function(middle, solver->function->params) > 0 ? &solver->high : &solver->low) =
        middle;
}
