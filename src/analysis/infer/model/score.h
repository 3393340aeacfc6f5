/* score.h: the likelihood by which models are compared, in which calls are not all separate evidence.
 *
 * Misfit: the truth may differ from a formula by a smooth factor in each of its features, as when a cache
 * runs out. So evidence about shape counts by the octave of size. Levels: each run, and each stretch of time
 * within it, has a level of its own. So a feature that is fixed within a run is judged across runs.
 *
 * Both are random effects, and are integrated out by Laplace's method. A law states neither: its formulas and
 * spreads are those of fit.h, which describe the calls as they come. */
#pragma once

#include "analysis/infer/model/subset.h"

/** Some calls, and the fitted model for them. */
typedef struct {
    PlSubset *subset;
    const PlModel *model;
} PlPart;

/** Minus the log marginal likelihood of @count @parts, which share their levels and no call. Each has its own
 * noise. If they @share_misfit, their models must have the same terms. */
double pl_marginal_loss(const PlPart *parts, guint count, gboolean share_misfit);
