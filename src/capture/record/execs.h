/* execs.h: names the programs that were executed without the agent. See guest/wire/execs.h. */
#pragma once

#include "capture/record/recording.h"

/** Takes down the notices that no agent will; the @last time, all of them. `unrecorded` counts them by their
 * words. */
void pl_execs_collect(PlRecording *recording, gboolean last);

/** Notes what has been collected. */
void pl_execs_report(PlRecording *recording);
