/* unseen_calls.h: tells of retired functions whose time the samples give to their callers. */
#pragma once

#include "capture/record/recording.h"

/** Marks a profile that has any, and names the caller with the most to answer for, if it is a hot spot. */
void pl_unseen_calls_note(PlRecording *recording);
