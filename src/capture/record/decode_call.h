/* decode_call.h: turns one call from a ring into a row of its function. */
#pragma once

#include "capture/record/arcs.h"

/** @call is followed by the rest of its words, in the recorder's own memory. FALSE if it makes no sense. */
gboolean pl_decode_call(PlRecording *recording, PlArcSum *arc, guint32 run, const PlRingCall *call);

/** Replaces the rows of @recorded, which has just got features, by its early calls with their arguments: a
 * few of them or, if no more calls are to come (@is_last), all. */
void pl_decode_early_calls(PlRecording *recording, PlRecordedFunction *recorded, gboolean is_last);
