/* watch.h: serves the agents and takes in their calls, for as long as the recording lasts. */
#pragma once

#include "capture/record/recorder.h"

/** Call it when the first program is under way. */
void pl_watch_begin(PlRecorder *recorder);

/** Returns when the program has ended, the time is up, or the user has had enough. */
void pl_watch(PlRecorder *recorder);

/** Takes in the last calls, and ends all runs. */
void pl_watch_collect(PlRecorder *recorder);
