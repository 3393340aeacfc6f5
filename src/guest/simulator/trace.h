/* trace.h: the program's latest loads and stores. Translated code only appends to it, and they are taken in
 * by the thousand, in a loop that has all it needs in registers. */
#pragma once

#include "guest/simulator/core.h"

/* An access is one word: from the top, the address, the site that answers for a load, whether it is a load,
 * and its size. Valgrind gives the program no higher address unless asked to, as Go does, and one that is
 * passes for another.
 */
enum {
    PL_ACCESS_ADDRESS_SHIFT = 27,
    PL_ACCESS_SITE_SHIFT = 8,
    PL_ACCESS_IS_LOAD = 1 << 7,
    PL_MAX_ACCESS_SIZE = 64,
    PL_TRACE_LENGTH = 1 << 10,
    PL_TRACE_ROOM = PL_TRACE_LENGTH + (1 << 12), /* for one more block */
};

#define PL_TRACED_SPAN (1ULL << (64 - PL_ACCESS_ADDRESS_SHIFT))

static inline Addr pl_access_address(uint64_t access)
{
    return access >> PL_ACCESS_ADDRESS_SHIFT;
}

static inline uint32_t pl_access_site(uint64_t access)
{
    return (uint16_t)(access >> PL_ACCESS_SITE_SHIFT);
}

static inline unsigned pl_access_size(uint64_t access)
{
    return access % PL_ACCESS_IS_LOAD;
}
