/* residuals.h: measures how far a group of calls has moved from one quantile of one mode of a law.
 *
 * The law says what share of all its calls lie above that quantile, whichever mode they belong to. The shift
 * is the log of the factor by which the quantile must be scaled to leave that share above it again. No call
 * is ever assigned to a mode, so modes may overlap. */
#pragma once

#include "analysis/check/contract_test.h"

/** What a case predicts for the calls of a batch. */
typedef struct {
    const PlContractTest *test;
    const PlBatch *batch;
    const PlCase *branch;
    guint modes;
    double probabilities[PL_MAX_COMPONENTS];
    double *medians[PL_MAX_COMPONENTS];    /**< As the formulas give them. */
    double *references[PL_MAX_COMPONENTS]; /**< With offsets, and the uncertainty outside the seen range,
                                              added. */
} PlForecast;

/** Which of a law's offsets apply. A test takes those that make its verdict harder to reach. */
typedef enum { PL_OFFSETS_NONE, PL_OFFSETS_UP, PL_OFFSETS_DOWN } PlOffsetChoice;

PlForecast *pl_forecast_new(const PlContractTest *test, const PlBatch *batch, PlOffsetChoice offsets);
void pl_forecast_free(PlForecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlForecast, pl_forecast_free)

const PlComponent *pl_forecast_mode(const PlForecast *forecast, guint mode);
guint pl_forecast_likeliest_mode(const PlForecast *forecast);
/** Whether a mode is common enough for its median to be tested. Rarer ones count in the mixture and the tail.
 */
gboolean pl_forecast_is_common(const PlForecast *forecast, guint mode);
/** The share of calls like @call that should cost more than @cost. */
double pl_forecast_share_above(const PlForecast *forecast, size_t call, double cost);

typedef struct {
    const PlForecast *forecast;
    guint mode;
    double level;
    double *quantiles; /**< The quantile, for each call. */
    double *above;     /**< The share that should be above it. */
    PlRanking *shifts; /**< Of each cost from its quantile. */
} PlResiduals;

PlResiduals *pl_residuals_new(const PlForecast *forecast, guint mode, double level);
/** The same from the bare formulas, for figures that people will hold against them. */
PlResiduals *pl_residuals_new_bare(const PlForecast *forecast, guint mode, double level);
void pl_residuals_free(PlResiduals *residuals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlResiduals, pl_residuals_free)

double pl_residuals_expected_share(const PlResiduals *residuals, PlGroup group);
double pl_residuals_shift(const PlResiduals *residuals, PlGroup group);

/** The calls of @group that have moved past @shift, away from 0. The caller frees the array. */
gboolean *pl_residuals_mark(const PlResiduals *residuals, PlGroup group, double shift);

/** The evidence, in standard errors, that @group has really moved towards @shift by more than @margin. */
double pl_residuals_score(const PlResiduals *residuals, PlGroup group, double shift, double margin);

/** The evidence for a change of @size, a log ratio, given that the @marked calls of @group should have been a
 * share @expected. It allows for chance in both runs, and for what the machine was seen to do. */
double pl_change_score(const PlForecast *forecast, PlGroup group, const gboolean *marked, double expected,
                       double size);

/** Whether those calls are too many all through the run. A change in the code is, while a busy neighbour
 * comes and goes. Always true of counts. */
gboolean pl_change_is_sustained(const PlForecast *forecast, PlGroup group, const gboolean *marked,
                                double expected);
