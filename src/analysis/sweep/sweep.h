/* sweep.h: chooses the values at which to run a command, until the shape of its cost is settled or the time
 * is spent.
 *
 * Every combination of the first values is run three times over, in shuffled order, so that the machine's
 * drift cannot pass for growth. A range then gets further values. docs/methods.md has the rules. */
#pragma once

#include "analysis/sweep/parameter.h"

typedef struct PlSweep PlSweep;

/** Takes @parameters. Fails if they have too many combinations. Equal seeds and times give the same order. */
PlSweep *pl_sweep_new(GPtrArray *parameters, double budget_ns, guint32 seed, GError **error);
void pl_sweep_free(PlSweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlSweep, pl_sweep_free)

/** The next point, an index into each parameter's values, or NULL if the sweep is over after @spent_ns. */
const guint *pl_sweep_next(PlSweep *sweep, double spent_ns);

/** The features (PlPair) of a run at the last point, which last until the next. */
const GArray *pl_sweep_features(const PlSweep *sweep);

/** The run at the last point took @ns, or failed if that is NAN. Such a point is not tried again. */
void pl_sweep_report(PlSweep *sweep, double ns);

/** How many runs are planned after the last point. More may follow. */
guint pl_sweep_planned(const PlSweep *sweep);

/** Whether a run was left out, as it would not have fitted in the time. */
gboolean pl_sweep_ran_out_of_time(const PlSweep *sweep);
