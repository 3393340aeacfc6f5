/* survey.h: plans the objects of a running process, and learns what attaching needs, without stopping it. */
#pragma once

#include "capture/attach/visits.h"
#include "capture/record/recording.h"

/** Fills in the objects and addresses of @visit. Returns why the process cannot take the agent, or NULL. */
char *pl_survey(PlRecording *recording, const PlProcess *process, PlVisit *visit);
