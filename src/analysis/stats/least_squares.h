/* least_squares.h: small linear regressions, and what makes them robust. */
#pragma once

#include <glib.h>

enum { PL_MAX_UNKNOWNS = 8 };
/** Huber's tuning constant: a residual past this many standard deviations counts for less than its square. */
#define PL_HUBER_SIGMAS 2.0

/** Normal equations. Only the lower triangle of @matrix is read. */
typedef struct {
    int size;
    double matrix[PL_MAX_UNKNOWNS][PL_MAX_UNKNOWNS];
    double right[PL_MAX_UNKNOWNS];
} PlEquations;

/** Solves for the unknowns from @first on, and sets earlier ones to 0. FALSE if columns are collinear, which
 * is routine in a search (and which GSL would report through a handler that all threads share). */
gboolean pl_solve(const PlEquations *equations, int first, double solution[PL_MAX_UNKNOWNS]);

/** The sum of weights times values. A value of no weight may be NAN, which pl_dot() does not allow. */
double pl_weighted_sum(const double *weights, const double *values, size_t n);

/** Leaves in each of @count vectors, which lie end to end, only what those before it do not account for
 * (modified Gram-Schmidt). */
void pl_orthogonalise(double *vectors, guint count, size_t n);

/** @residual, drawn in past Huber's constant so that its square grows only linearly. Order is kept. */
double pl_damp_residual(double residual, double sigma);
