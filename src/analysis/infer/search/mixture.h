/* mixture.h: the search for modes of cost that no feature tells apart. */
#pragma once

#include "analysis/infer/model/fit.h"

/** The best mixture of distinct modes for @subset, or @single (its best one formula) if there is none. */
PlModel pl_search_mixture(PlSubset *subset, const PlModel *single);

/** Fits @mixture, which was found on other calls, to @subset, dropping the modes that it lacks. With @revise,
 * the formulas are searched again too. FALSE unless distinct modes are left. */
gboolean pl_adapt_mixture(PlSubset *subset, PlModel *mixture, gboolean revise);
