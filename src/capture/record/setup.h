/* setup.h: makes and frees the state of a recording. */
#pragma once

#include "capture/record/recording.h"

/** Takes the state of a recording that has not begun. Free it with pl_recording_clear(), even on failure. */
gboolean pl_recording_init(PlRecording *recording, const PlRecordOptions *options, GError **error);
void pl_recording_clear(PlRecording *recording);
