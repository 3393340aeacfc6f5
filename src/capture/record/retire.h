/* retire.h: chooses the probes that cost a whole program more than they tell. */
#pragma once

#include "capture/record/recording.h"

/** Whether counting @site's calls takes over 1% of their time. */
gboolean pl_site_is_tiny(const PlProbeSite *site);

/** Asks the agents to remove such probes. The sites' recent calls are those of the last @interval_us. */
void pl_retire(PlRecording *recording, gint64 elapsed_us, gint64 interval_us);
