#include "analysis/infer/search/preemption.h"

#include <math.h>

/* In ns. The scheduler gives a competitor a few ticks; calls that last as long are slowed, not set apart. */
static const double LEAST_DELAY = 0.8e6, GREATEST_DELAY = 25e6, LONGEST_SHORT_CALL = 1e6;
/* Each competitor for the processor takes about as much time as the function gets. */
static const double MOST_COMPETITORS = 2.5, GREATEST_PROBABILITY = 0.3;
static const double BIAS_SLACK = 0.9;

static double length_without(const PlModel *model, const PlPosterior *posterior, int k, size_t i)
{
    double sum = 0;
    for (int j = 0; j < model->count; j++)
        sum += j == k ? 0 : model->modes[j].probability * posterior->medians[j][i];
    return sum / (1 - model->modes[k].probability);
}

gboolean pl_mode_is_preemption(const PlSubset *subset, const PlModel *model, const PlPosterior *posterior,
                               int k)
{
    double probability = model->modes[k].probability;
    if (!pl_is_duration(&subset->dataset->metric->descriptor) || probability > GREATEST_PROBABILITY)
        return FALSE;
    double mean = 0, mean_square = 0, hit_mass = 0, hit_length = 0, hit_cost = 0;
    for (size_t i = 0; i < subset->size; i++) {
        double length = length_without(model, posterior, k, i), weight = subset->weights[i] / subset->mass;
        mean += weight * length;
        mean_square += weight * length * length;
        hit_mass += weight * posterior->shares[k][i];
        hit_length += weight * posterior->shares[k][i] * length;
        hit_cost += weight * posterior->shares[k][i] * subset->costs[i];
    }
    double delay = (hit_cost - hit_length) / hit_mass;
    /* A chance in proportion to length picks calls of mean length mean_square / mean, and a fixed chance
     * picks calls of the plain mean. The line is drawn between the two. */
    gboolean hits_long_calls = hit_length / hit_mass >= BIAS_SLACK * sqrt(mean_square);
    return mean <= LONGEST_SHORT_CALL && delay >= LEAST_DELAY && delay <= GREATEST_DELAY &&
           probability * delay <= MOST_COMPETITORS * mean && hits_long_calls;
}
