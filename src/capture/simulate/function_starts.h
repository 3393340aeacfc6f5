/* function_starts.h: tells the simulator where an object's functions start. Nothing is patched, so any
 * function will do, and one of a stripped program needs no symbol. */
#pragma once

#include "capture/record/recording.h"

/** Gives a site to each function of @object that is to be recorded. Returns its PlSimulationPlan. */
GBytes *pl_function_starts_plan(PlRecording *recording, PlObject *object);
