/* SPDX-License-Identifier: MIT
 * feature_reads.h: runs the reads of guest/wire/reads.h. */
#pragma once

#include "guest/agent/thread.h"
#include "guest/wire/reads.h"

/** Puts the first @count values of @plan, for the call that is entering @probe, in @values.
 * Follows pl_memory_begin(). */
void pl_features_read(PlThread *thread, const PlEntry *entry, const PlProbe *probe, const PlReads *plan,
                      uint32_t count, uint64_t *values);

/** The same for all of @plan, with no call of any function. False if it needs one, as for a page that is not
 * known to be readable. */
bool pl_features_read_quickly(PlThread *thread, const PlEntry *entry, const PlReads *plan, uint64_t *values);
