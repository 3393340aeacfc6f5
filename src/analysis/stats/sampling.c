#include "analysis/stats/sampling.h"

#include "analysis/stats/weights.h"

#include <math.h>

enum { SEED = 1, STRIDE_ROUNDS = 4 };

/* The weight that one drawn row stands for. Heavier rows are all drawn, and keep their own. */
static double find_stride(const double *weights, const guint8 *groups, guint8 group, size_t count,
                          size_t limit)
{
    double stride = INFINITY;
    size_t last_heavy = G_MAXSIZE;
    for (int round = 0; round < STRIDE_ROUNDS; round++) {
        double light_weight = 0;
        size_t light = 0, heavy = 0;
        for (size_t row = 0; row < count; row++) {
            if (groups[row] != group)
                continue;
            heavy += weights[row] > stride;
            light += weights[row] <= stride;
            light_weight += weights[row] <= stride ? weights[row] : 0;
        }
        if (light + heavy <= limit)
            return 0;
        if (heavy == last_heavy || heavy >= limit)
            break;
        stride = light_weight / (double)(limit - heavy);
        last_heavy = heavy;
    }
    return stride;
}

PlRowSample pl_sample_rows(const double *weights, const guint8 *groups, guint8 group, size_t count,
                           size_t limit)
{
    size_t room = MIN(count, limit + 1);
    PlRowSample sample = { .rows = g_new(size_t, room), .weights = g_new(double, room) };
    double stride = find_stride(weights, groups, group, count, limit);

    /* One row from a random place in each stride: even over the run, yet out of step with any period in it.
     */
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    double passed = 0, strides = 0, next = g_rand_double(random) * stride;
    for (size_t row = 0; row < count && sample.size < room; row++) {
        if (groups[row] != group)
            continue;
        if (weights[row] < stride) {
            passed += weights[row];
            if (passed <= next)
                continue;
            next = (++strides + g_rand_double(random)) * stride;
        }
        sample.rows[sample.size] = row;
        sample.weights[sample.size++] = fmax(weights[row], stride);
    }
    PlWeightSums sums = pl_weight_sums(sample.weights, sample.size);
    for (size_t i = 0; i < sample.size; i++)
        sample.mass += sample.weights[i] *= sums.sum / sums.squares;
    return sample;
}

void pl_row_sample_clear(PlRowSample *sample)
{
    g_free(sample->rows);
    g_free(sample->weights);
}
