/* tests.h: the tests that one batch of one case goes through. Each may add one reason, and spends the chance
 * @alpha of a false alarm. @direction is 1 for worse, -1 for better. */
#pragma once

#include "analysis/check/reason.h"
#include "analysis/check/residuals.h"

/** A change must be significantly larger than this part of the tolerance: reruns never agree exactly. */
#define PL_MARGIN_PART (1.0 / 3)
/** The least effective number of calls in a range that is tested on its own. */
#define PL_FEWEST_IN_RANGE 6

/** The median of each mode, over all calls and in ranges of each feature. */
void pl_test_level(PlContractTest *test, const PlForecast *forecast, int direction, double alpha);

/** The probabilities of two or more modes. If they have changed, in either direction, @forecast takes the new
 * ones. */
void pl_test_mixture(PlContractTest *test, PlForecast *forecast, double alpha);

void pl_test_tail(PlContractTest *test, const PlForecast *forecast, double alpha);
