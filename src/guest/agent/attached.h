/* SPDX-License-Identifier: MIT
 * attached.h: features that the program gives to a call while it runs. */
#pragma once

#include "guest/agent/frames.h"

/** Inserts @count features before the callees of @frame, which must have room for them. */
void pl_attached_insert(PlFrame *frame, const PlAttached *features, unsigned count);

/** The one of @count @features that is called @name, or NULL. */
PlAttached *pl_attached_find(PlAttached *features, unsigned count, uint32_t name);

/** Gives @feature to the call of a patched function. */
void pl_attached_give(const PlThread *thread, PlFrame *frame, PlAttached feature);
