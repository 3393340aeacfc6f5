/* execs.h: names the programs that were executed without the agent. See guest/wire/execs.h. */
#pragma once

#include "capture/record/recording.h"

/** Takes down the notices that no agent will; the @last time, all of them. `unrecorded` counts them by their
 * words. */
void pl_execs_collect(PlRecording *recording, gboolean last);

/** Adds to those that the program at @path was not recorded, for the reason @cause. */
void pl_execs_add_unrecorded(PlRecording *recording, const char *path, const char *cause,
                             gboolean with_children);
const char *pl_execs_obstacle_text(PlExecObstacle obstacle);

/** Notes what has been collected. */
void pl_execs_report(PlRecording *recording);
