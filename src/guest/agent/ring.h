/* SPDX-License-Identifier: MIT
 * ring.h: hands finished calls to the recorder. */
#pragma once

#include "guest/agent/thread.h"

/** Appends @call and the words after it. When calls come faster than the recorder takes them, and the user
 * has not asked the program to wait, a random share is written with its weight raised, and all the slow or
 * rare ones.
 */
void pl_ring_write(PlThread *thread, PlRingCall *call);

/** Whether a call of @ticks, on an arc with @measured before it, is thinned away. If so, it has been noted.
 */
bool pl_ring_passes_over(PlThread *thread, uint64_t measured, uint64_t ticks);
