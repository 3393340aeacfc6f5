/* steer.h: when many functions are probed, spends the measuring on those that prove to matter. */
#pragma once

#include "record/recording.h"

/** Gives features to the costliest sites, and retires tiny hot ones where that is allowed. Follows a census.
 * Returns whether it stopped for lack of time.
 */
gboolean pl_steer(PlRecording *recording);
