/* trials.h: finds out whether a way of measuring works here, and what it costs, by using it. */
#pragma once

#include "capture/doctor/techniques.h"

/** Runs the trials of @way, and puts what each adds in @costs: NAN for those that could not be run. */
PlFitness pl_trials_run(const PlWay *way, double costs[PL_MOST_TRIALS]);
