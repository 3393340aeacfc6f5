/* diagnose.h: tells the user what a recording missed, and what to do about it. */
#pragma once

#include "capture/record/recording.h"

/** Notes what the agents have had to drop. Shown to the user only the @last time, when the figures are whole.
 */
void pl_diagnose_losses(PlRecording *recording, gboolean last);

/** Once the program has ended: notes all that may mislead. Fails if nothing at all was probed; @obstacle is
 * why the command could not load the agent, if that is known. */
gboolean pl_diagnose_outcome(PlRecording *recording, const char *obstacle, GError **error);
