/* SPDX-License-Identifier: MIT
 * announcements.h: sites that a program numbers itself.
 *
 * A script meets thousands of functions, and waking the recorder for each would cost more than all their
 * calls. Where every one is to be recorded anyway, an agent takes the next free index by putting the name in
 * that site's `claim`, and the recorder catches up later. The recorder's own sites come from the same
 * sequence, so it bars the way before it adds any. */
#pragma once

#include <stdint.h>

enum { PL_MAX_ANNOUNCED = 1 << 15, PL_ANNOUNCED_LOCATION_SIZE = 256 };

/* The text of the name, and the index of the location. A free site has 0. */
#define PL_CLAIM(name, location) ((uint64_t)(name) << 32 | (location))
#define PL_CLAIM_BARRED UINT64_MAX

typedef struct {
    uint32_t next_site; /* The search for a free site starts here; 0 while none may be announced. */
    uint32_t location_count;
    uint16_t first_calls, calls_per_doubling; /* for their PlSite */
    char locations[PL_MAX_ANNOUNCED][PL_ANNOUNCED_LOCATION_SIZE];
} PlAnnouncements;
