#include "analysis/stats/kernels.h"

#include <math.h>

/* Clang 14 gives clones a symbol that other files do not find. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

/* Student's density at 0, for PL_STUDENT_DF. */
static const double STUDENT_PEAK = 0.38499145083226733;

typedef union {
    double value;
    guint64 bits;
} Double;

/* libm's log() is a call, which stops vectorisation. This one writes x as 2^k * m with m near 1, and sums the
 * series of log(m) = 2 * atanh((m - 1) / (m + 1)). */
static inline double series_log(double x)
{
    const Double one = { 1 }, root_half = { M_SQRT1_2 }, integers = { 0x1p52 };
    const int mantissa_bits = 52, exponent_bias = 1023;
    Double m = { x };
    guint64 exponent = (m.bits + one.bits - root_half.bits) >> mantissa_bits;
    Double k = { .bits = integers.bits | exponent };
    m.bits += one.bits - (exponent << mantissa_bits);
    double z = (m.value - 1) / (m.value + 1), s = z * z;
    return (k.value - integers.value - exponent_bias) * M_LN2 +
           z * (2 + s * (2.0 / 3 + s * (2.0 / 5 + s * (2.0 / 7 + s * (2.0 / 9)))));
}

/* Separate sums keep several additions in flight, in the same order on every processor. */
enum { LANES = 16 };

WIDE double pl_dot(const double *a, const double *b, size_t n)
{
    double lanes[LANES] = { 0 }, sum = 0;
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    }
    for (; i < n; i++)
        sum += a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

WIDE double pl_sum(const double *a, size_t n)
{
    double lanes[LANES] = { 0 }, sum = 0;
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane];
    }
    for (; i < n; i++)
        sum += a[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

WIDE void pl_multiply(double *out, const double *a, const double *b, size_t n)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        out[i] = a[i] * b[i];
}

WIDE void pl_scale(double *out, double factor, size_t n)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        out[i] *= factor;
}

WIDE void pl_add_scaled(double *out, double factor, const double *a, size_t n)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        out[i] += factor * a[i];
}

WIDE void pl_fill(double *out, double value, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = value;
}

WIDE void pl_log(double *out, const double *a, size_t n)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        out[i] = series_log(a[i]);
}

WIDE void pl_symlog(double *out, const double *a, double knee, size_t n)
{
    double scale = 1 / knee;
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        out[i] = copysign(series_log(1 + fabs(a[i]) * scale), a[i]);
}

WIDE void pl_symlog_slope(double *out, const double *a, double knee, size_t n)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        out[i] = 1 / (fabs(a[i]) + knee);
}

WIDE void pl_student(double *density, double *irls_weight, const double *residual, double sigma, double mass,
                     size_t n)
{
    double curvature = 1 / (PL_STUDENT_DF * sigma * sigma), peak = mass * STUDENT_PEAK / sigma;
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double q = 1 / (1 + curvature * residual[i] * residual[i]);
        density[i] = peak * (q * q) * (q * q); /* The power is (df + 1) / 2. */
        irls_weight[i] = q * ((PL_STUDENT_DF + 1) / PL_STUDENT_DF);
    }
}

WIDE void pl_invert(double *out, const double *a, size_t n)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        out[i] = 1 / a[i];
}

WIDE double pl_relative_squares(const double *a, const double *b, const double *weights, double slack,
                                size_t n)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < n; i++) {
        double difference = 2 * (a[i] - b[i]) / (fabs(a[i]) + fabs(b[i]) + slack);
        sum += weights[i] * difference * difference;
    }
    return sum;
}

WIDE void pl_histogram(PlSums *totals, const guint8 *bins, const guint16 *slots, const PlSums *rows, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        float *total = totals[bins[slots[i]]].of;
#pragma omp simd
        for (int lane = 0; lane < PL_SUM_LANES; lane++)
            total[lane] += rows[i].of[lane];
    }
}
