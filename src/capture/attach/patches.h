/* patches.h: puts the patches of a stopped process in and takes them out, with no thread left among the
 * bytes that change.
 *
 * All is read from the process, so it does as well for the patches of a recorder that was killed. The writes
 * are so ordered that the code is right after each. */
#pragma once

#include "capture/attach/agent_image.h"

/** For each object of @agent that has an area. Marks the sites of @session that cannot be patched. */
void pl_patches_put_in(PlStop *stop, const PlMappedAgent *agent, PlSession *session);

/** Returns whether a thread is still in a trampoline. Taking them out again does no harm. */
gboolean pl_patches_take_out(PlStop *stop, const PlMappedAgent *agent);
