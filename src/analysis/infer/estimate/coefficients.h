/* coefficients.h: how well a fit knows its coefficients, and so how many of their digits mean something.
 * Arrays of intervals go with PlMode.coefficients. */
#pragma once

#include "analysis/infer/model/fit.h"

/** 95% intervals for @mode, which is mode @k of @posterior. They allow for calls that are slow or fast
 * together. NAN where nothing can be said. */
void pl_find_intervals(PlSubset *subset, const PlPosterior *posterior, int k, const PlMode *mode,
                       PlInterval *intervals);

/** If short coefficients near @mode's give most calls (by @weights) exactly, takes those and returns TRUE. */
gboolean pl_snap_if_exact(PlSubset *subset, const double *weights, PlMode *mode, PlInterval *intervals);

/** Rounds coefficients and intervals as far as that leaves the predictions practically the same. */
void pl_round_coefficients(PlSubset *subset, PlMode *mode, PlInterval *intervals);
