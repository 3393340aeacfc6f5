/* machine.h: how much of the change between two timings is the machine's. A regression moves a few
 * functions, and a slower machine moves them all. */
#pragma once

#include "data/law/totals.h"

/** The standard deviation of the log of a run's time on a shared machine, beyond what the reference loop
 * shows. */
#define PL_USUAL_SPEED_ERROR 0.12

typedef struct {
    double speed;         /**< The factor in all costs that is put down to the machine. */
    double speed_error;   /**< Of its logarithm. */
    double own_variation; /**< How far a function's log ratio usually strays from the machine's. */
} PlMachine;

/** Each function of @new had @work times as much to do, by its index. @prior_error is that of the log of the
 * speed before the functions are heard; 0 gives the usual one. */
PlMachine pl_judge_machine(const PlTotals *old, const PlTotals *new, const double *work, double prior_error);
