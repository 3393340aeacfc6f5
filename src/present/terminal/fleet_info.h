/* fleet_info.h: what `perflaw info` says of the profiles behind a URL. */
#pragma once

#include "data/profile/profile.h"

/** Ends the heading of a @profile that has PlFleetSums, and lists its labels. */
void pl_fleet_info_text(GString *text, const PlProfile *profile);

/** NULL for a file. */
json_t *pl_fleet_info_json(const PlProfile *profile);
