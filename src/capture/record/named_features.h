/* named_features.h: the features that a running program gives to calls itself, by name. */
#pragma once

#include "capture/record/recording.h"

/** Puts @count features into the call that @recorded has in hand. */
void pl_named_take_features(PlRecording *recording, PlRecordedFunction *recorded, const PlAttached *features,
                            guint count);
