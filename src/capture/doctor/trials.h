/* trials.h: finds out whether a technique works here, and what it costs, by using it. */
#pragma once

#include "capture/doctor/techniques.h"

/** Runs the trials of @technique, and puts what each adds in @costs: NAN for those that could not be run. */
PlSuitability pl_trials_run(const PlTechnique *technique, double costs[PL_MOST_TRIALS]);
