/* moves.h: the formulas one step away from a fitted one, ranked without fitting them.
 *
 * Around the current fit, relative error is nearly a weighted least-squares problem, so a neighbour costs
 * a few dot products. Only the best of each kind of step are then worth a real fit. */
#pragma once

#include "analysis/infer/model/fit.h"

enum { PL_MAX_POOL = 24 };

/** The features that new factors may use. */
typedef struct {
    int count;
    int features[PL_MAX_POOL];
} PlPool;

/** The features that @model uses. */
PlPool pl_pool_of(const PlModel *model);
gboolean pl_pool_has(const PlPool *pool, int feature);
void pl_pool_add(PlPool *pool, int feature);

/** Promising neighbours (PlMode) of the one mode of @model, with first guesses at their coefficients.
 * Features of @fresh may come into any term; those of @rivals may only take another's place. */
GArray *pl_find_moves(PlFrame *frame, const PlModel *model, const PlView *view, const PlPool *fresh,
                      const PlPool *rivals);

/** @mode with first guesses at its coefficients, from the fit that @view shows. FALSE if it has none. */
gboolean pl_guess_coefficients(PlFrame *frame, const PlView *view, double sigma, PlMode *mode);
