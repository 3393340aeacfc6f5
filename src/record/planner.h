/* planner.h: answers the agents' requests with a plan for each object. */
#pragma once

#include "record/recording.h"

void pl_planner_serve(PlRecording *recording);
