/* profile_info.h: what a profile holds, and what was lost or skipped. */
#pragma once

#include "data/profile/profile.h"

#include <jansson.h>

char *pl_profile_info_text(const PlProfile *profile);
json_t *pl_profile_info_json(const PlProfile *profile);
