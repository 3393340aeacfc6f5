/* weights.h: how much a weighted sample tells. */
#pragma once

#include <glib.h>

typedef struct {
    double sum, squares;
} PlWeightSums;

static inline void pl_weight_add(PlWeightSums *sums, double weight)
{
    sums->sum += weight;
    sums->squares += weight * weight;
}

static inline PlWeightSums pl_weight_sums(const double *weights, size_t n)
{
    PlWeightSums sums = { 0 };
    for (size_t i = 0; i < n; i++)
        pl_weight_add(&sums, weights[i]);
    return sums;
}

/** Kish's effective sample size: how many values of equal weight would tell as much. */
static inline double pl_effective_size(PlWeightSums sums)
{
    return sums.squares > 0 ? sums.sum * sums.sum / sums.squares : 0;
}
