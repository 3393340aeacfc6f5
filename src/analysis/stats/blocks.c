#include "analysis/stats/blocks.h"

#include "analysis/stats/kernels.h"
#include "analysis/stats/weights.h"

#include <math.h>

enum { LEAST_BLOCK_ROWS = 3 };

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
    double count = pl_effective_size((PlWeightSums){ mass, mass_squares });
    if (!(total > 0) || count <= (double)blocks)
        return (PlDrift){ 0, 0 };
    double variance = fmax(0, total - within * (count - 1) / (count - (double)blocks));
    return (PlDrift){ variance, fmin(1, variance / total) };
}

double pl_clustered_variance(const double *influence, size_t n, size_t blocks)
{
    double by_block = 0;
    for (size_t block = 0; block < blocks; block++) {
        double sum = 0;
        for (size_t i = block * n / blocks; i < (block + 1) * n / blocks; i++)
            sum += influence[i];
        by_block += sum * sum;
    }
    return fmax(by_block * (double)blocks / (double)(blocks - 1), pl_dot(influence, influence, n));
}
