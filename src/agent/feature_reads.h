/* SPDX-License-Identifier: MIT
 * feature_reads.h: runs the reads of wire/reads.h. */
#pragma once

#include "agent/thread.h"
#include "wire/reads.h"

/** Puts the first @count values of @plan, for the call that is entering @probe, in @values.
 * Follows pl_memory_begin(). */
void pl_features_read(PlThread *thread, const PlEntry *entry, const PlProbe *probe, const PlReads *plan,
                      uint32_t count, uint64_t *values);
