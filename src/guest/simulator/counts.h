/* counts.h: the running totals of the stack that is in use. */
#pragma once

#include "guest/simulator/x86_64/guest_state.h"

typedef struct {
    uint64_t instructions, loads, stores, cache_misses;
} PlRunningCounts;

extern PlRunningCounts pl_counts;

/* Every block adds its instructions and the bytes that it loads to one word, the first of the spare registers
 * that Valgrind keeps for tools, which is the cheapest for translated code to reach. The bytes are in the
 * high half. It is emptied at least once in each of Valgrind's time slices, long before either half is full.
 */
enum { PL_UNSETTLED = sizeof(PlGuestState), PL_UNSETTLED_BYTES_SHIFT = 32 };

static inline uint64_t *pl_unsettled(PlGuestState *state)
{
    return (uint64_t *)(state + 1);
}
