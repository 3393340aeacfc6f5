/* hooks.h: which functions of an object the agent must hear of. */
#pragma once

#include "inspect/binary.h"
#include "x86_64/cut.h"

/** Adds the hooks that @binary needs for @metrics to @targets. A target that is there already gains its hook.
 */
void pl_hooks_add(const PlBinary *binary, guint32 metrics, GArray *targets);

/** The address of libc's count of threads, if @binary has it, or 0. */
guint64 pl_hooks_thread_count(const PlBinary *binary);
