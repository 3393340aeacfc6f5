/* planner.h: answers the agents' requests with a plan for each object. */
#pragma once

#include "capture/record/recording.h"

void pl_planner_serve(PlRecording *recording);

/** Plans the file at @source, unless that has been done. A process has loaded it as @path, with its dynamic
 * section at @dynamic. NULL, with a note, if it is not that file or cannot be read. */
const PlObject *pl_planner_plan(PlRecording *recording, const char *source, const char *path,
                                guint64 dynamic);
