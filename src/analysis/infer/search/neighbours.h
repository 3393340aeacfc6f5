/* neighbours.h: the formulas one step away from a fitted one, ranked without fitting them.
 *
 * Around the current fit, relative error is nearly a weighted least-squares problem, so a neighbour costs
 * a few dot products. Only the best of each kind of step are then worth a real fit. */
#pragma once

#include "analysis/infer/model/fit.h"

enum { PL_MAX_SET_FEATURES = 24 };

/** The features that new factors may use. */
typedef struct {
    int count;
    int features[PL_MAX_SET_FEATURES];
} PlFeatureSet;

/** The features that @model uses. */
PlFeatureSet pl_feature_set_of(const PlModel *model);
void pl_feature_set_add(PlFeatureSet *set, int feature);

/** Promising neighbours (PlMode) of the one mode of @model, with first guesses at their coefficients.
 * Features of @fresh may come into any term; those of @substitutes may only take another's place. */
GArray *pl_find_neighbours(PlSubset *subset, const PlModel *model, const PlPosterior *posterior,
                           const PlFeatureSet *fresh, const PlFeatureSet *substitutes);

/** @mode with first guesses at its coefficients, from the fit that @posterior shows, or from the costs alone
 * if that is NULL. FALSE if it has none. */
gboolean pl_guess_coefficients(PlSubset *subset, const PlPosterior *posterior, double sigma, PlMode *mode);

/** Fits and scores @mode, whose coefficients are a first guess. Its intercept is negative only if that is
 * well earned. */
PlModel pl_fit_formula(PlSubset *subset, const PlMode *mode);
