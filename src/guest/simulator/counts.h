/* counts.h: the running totals of the stack that is in use, which translated code adds to. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t instructions, loads, stores, cache_misses;
} PlRunningCounts;

extern PlRunningCounts pl_counts;
