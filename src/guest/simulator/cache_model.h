/* cache_model.h: one data cache of 32 KiB, with 8 ways and lines of 64 bytes, that evicts the line least
 * recently used. It is the same on every machine, and all threads share it. */
#pragma once

#include "guest/simulator/core.h"

/** Loads or stores @size bytes at @address. Returns whether any of them was not in the cache. */
bool pl_cache_model_misses(Addr address, unsigned size);
