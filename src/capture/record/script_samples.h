/* script_samples.h: the stacks that interpreters sample for themselves; see guest/wire/contexts.h. */
#pragma once

#include "capture/record/recording.h"
#include "data/profile/stacks.h"

/** Adds the samples since the last time to @native, and returns it. If that is NULL, returns new stacks, or
 * NULL if no interpreter has sampled. */
PlStacks *pl_script_samples_merge(PlRecording *recording, PlStacks *native);
