/* SPDX-License-Identifier: MIT */
#include "guest/agent/announcements.h"

uint32_t pl_announce_site(uint32_t name, const char *location)
{
    PlAnnouncements *shared = &pl_session->announcements;
    uint32_t site = pl_load(&shared->next_site);
    size_t size = pl_length(location) + 1;
    if (site < PL_FIRST_SITE || size > PL_ANNOUNCED_LOCATION_SIZE)
        return 0;
    uint32_t place = __atomic_fetch_add(&shared->location_count, 1, __ATOMIC_RELAXED);
    if (place >= PL_MAX_ANNOUNCED)
        return 0;
    pl_copy(shared->locations[place], location, size);
    for (uint64_t found = 0; site < PL_MAX_SITES && found != PL_CLAIM_BARRED; site++) {
        PlSite *taken = &pl_session->sites[site];
        found = 0;
        if (!pl_claim(&taken->claim, &found, PL_CLAIM(name, place)))
            continue;
        taken->first_calls = shared->first_calls;
        taken->calls_per_doubling = shared->calls_per_doubling;
        pl_store(&shared->next_site, site + 1);
        return site;
    }
    return 0;
}
