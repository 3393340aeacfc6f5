/* gsl_roots.h: stands in for GSL's root finders, with bisection of a rising function. */
#pragma once

#include <glib.h>

typedef struct {
    double (*function)(double x, void *params);
    void *params;
} gsl_function;

typedef struct {
    const gsl_function *function;
    double low, high;
} gsl_root_fsolver;

void gsl_root_fsolver_iterate(gsl_root_fsolver *solver);
#define gsl_root_fsolver_alloc(method) g_new0(gsl_root_fsolver, 1)
#define gsl_root_fsolver_set(solver, function, low, high)                                                    \
    (*(solver) = (gsl_root_fsolver){ function, low, high })
#define gsl_root_fsolver_x_lower(solver) ((solver)->low)
#define gsl_root_fsolver_x_upper(solver) ((solver)->high)
#define gsl_root_fsolver_free g_free
