/* script_samples.h: the stacks that interpreters sample for themselves; see guest/wire/contexts.h. */
#pragma once

#include "capture/record/recording.h"
#include "data/profile/stacks.h"

/** The samples since the last time, with those of @native in the runs that have none. Takes @native, which
 * may be NULL, and is returned as it is if no interpreter has sampled. */
PlStacks *pl_script_samples_merge(PlRecording *recording, PlStacks *native);
