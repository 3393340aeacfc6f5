/* kernels.h: the loops over calls in which inference spends its time. Arrays have @n elements. */
#pragma once

#include <glib.h>

/** Degrees of freedom of the Student distribution that residuals are taken to follow. */
#define PL_STUDENT_DF 7.0

/** Sums over calls of a weight w, a target r and a covariate h, in one vector register. */
enum { PL_SUM_W, PL_SUM_R, PL_SUM_RR, PL_SUM_H, PL_SUM_HH, PL_SUM_HR, PL_SUM_ROWS, PL_SUM_LANES = 8 };
typedef struct {
    float of[PL_SUM_LANES];
} PlSums;

double pl_dot(const double *a, const double *b, size_t n);
double pl_sum(const double *a, size_t n);
/** out = a * b; @out may be either. */
void pl_multiply(double *out, const double *a, const double *b, size_t n);
void pl_scale(double *out, double factor, size_t n);
/** out += factor * a */
void pl_add_scaled(double *out, double factor, const double *a, size_t n);
void pl_fill(double *out, double value, size_t n);

/** out = log(a), for a > 0, to nine digits. */
void pl_log(double *out, const double *a, size_t n);
/** out = sign(a) * log(1 + |a| / knee): the logarithm, straightened so that it passes through zero. */
void pl_symlog(double *out, const double *a, double knee, size_t n);
/** out = 1 / (|a| + knee), the slope of that function. */
void pl_symlog_slope(double *out, const double *a, double knee, size_t n);

/** Sets @density to @mass times Student's density of scale @sigma at @residual, and @irls_weight to the
 * weight that least squares must give each residual to maximise that density (IRLS: iteratively reweighted
 * least squares). */
void pl_student(double *density, double *irls_weight, const double *residual, double sigma, double mass,
                size_t n);
/** out = 1 / a */
void pl_invert(double *out, const double *a, size_t n);

/** The weighted sum of squares of 2 * (a - b) / (|a| + |b| + slack). */
double pl_relative_squares(const double *a, const double *b, const double *weights, double slack, size_t n);

/** totals[bins[slots[i]]] += rows[i] */
void pl_histogram(PlSums *totals, const guint8 *bins, const guint16 *slots, const PlSums *rows, size_t n);
