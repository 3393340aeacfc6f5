/* hot_spots.h: which probed functions the samples are falling in, while the program runs. */
#pragma once

#include "capture/record/recording.h"

/** Adds the samples since the last time to those of the sites, and of the recording. */
void pl_hot_spots_update(PlRecording *recording);

/** Whether a noticeable share of the samples is in @site's function. */
gboolean pl_hot_spot(const PlRecording *recording, const PlProbeSite *site);
