#include "analysis/stats/quantile.h"

#include "analysis/stats/weights.h"

#include <math.h>
#include <string.h>

enum { RADIX = 256 };

/* An integer that sorts as @value does, with NAN last. */
static guint64 sort_key(double value)
{
    const guint64 sign = G_GUINT64_CONSTANT(1) << 63;
    guint64 bits;
    value += 0.0; /* -0 becomes 0. */
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? G_MAXUINT64 : bits & sign ? ~bits : bits | sign;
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

double pl_value_at_weight(const double *values, const double *weights, const guint32 *order, size_t n,
                          double start, double goal)
{
    double value = NAN, sum = start;
    for (size_t rank = 0; rank < n && (sum < goal || isnan(value)); rank++) {
        if (weights[order[rank]] > 0) {
            sum += weights[order[rank]];
            value = values[order[rank]];
        }
    }
    return value;
}

double pl_weighted_quantile(const double *values, const double *weights, const guint32 *order, size_t n,
                            double p)
{
    double total = pl_weight_sums(weights, n).sum;
    /* The nudge keeps rounding from deciding which of two middle values is the median. */
    return total > 0 ? pl_value_at_weight(values, weights, order, n, 0, total * (p * (1 - 1e-9))) : 0;
}

double pl_weighted_median(const double *values, const double *weights, size_t n)
{
    g_autofree guint32 *order = pl_sort_order(values, n);
    return pl_weighted_quantile(values, weights, order, n, 0.5);
}

double pl_absolute_deviation(const double *values, const double *weights, size_t n, double centre, double p)
{
    g_autofree double *sizes = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        sizes[i] = fabs(values[i] - centre);
    g_autofree guint32 *order = pl_sort_order(sizes, n);
    return pl_weighted_quantile(sizes, weights, order, n, p);
}
