/* SPDX-License-Identifier: MIT
 * ring.h: hands finished calls to the recorder. */
#pragma once

#include "agent/thread.h"

/** Appends @call and the words after it, or notes its loss. */
void pl_ring_write(PlThread *thread, const PlCall *call);
