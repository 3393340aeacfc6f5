/* questions.h: answers the requests that only the simulator makes. */
#pragma once

#include "capture/record/recording.h"

/** @path is a safe copy of that in @request. */
guint32 pl_simulator_answer(PlRecording *recording, const PlRequest *request, const char *path);
