/* planner.h: answers the agents' requests with a plan for each object. */
#pragma once

#include "capture/record/recording.h"

void pl_planner_serve(PlRecording *recording);
