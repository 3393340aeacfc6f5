/* clock_step.h: finds the step in which a counter moves. That of AMD's EPYC, for one, jumps every 10 ns. */
#pragma once

#include <glib.h>

enum { PL_CLOCK_READINGS = 256 };

/** The step in ticks, which need not be whole, from readings whose spacing varies smoothly over several
 * steps. 1 if the counter shows no step. */
double pl_clock_step(const guint64 readings[PL_CLOCK_READINGS]);
