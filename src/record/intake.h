/* intake.h: turns one call from a ring into a row of its function. */
#pragma once

#include "record/arcs.h"

/** @call is followed by the rest of its words, in the recorder's own memory. FALSE if it makes no sense. */
gboolean pl_intake(PlRecording *recording, PlArcTotal *arc, const PlCall *call);
