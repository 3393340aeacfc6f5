/* hooks.h: which functions of an object the agent must hear of. */
#pragma once

#include "capture/inspect/binary.h"
#include "capture/languages/languages.h"
#include "capture/x86_64/detour.h"

/** By PlLookup. */
extern const char *const pl_hooks_lookup_names[PL_LOOKUP_COUNT];

/** Adds the hooks that @binary needs for @metrics to @targets. A target that is there already gains its hook.
 * @interpreter is the one in @binary that is to load its extension, or NULL. */
void pl_hooks_add(const PlBinary *binary, guint32 metrics, const PlInterpreter *interpreter,
                  gboolean is_attached, GArray *targets);

/** Writes the slots through which @binary calls each PlLookup into its @plan. */
void pl_hooks_find_lookup_slots(const PlBinary *binary, PlPlan *plan);

/** Writes the size that each hook from PL_HOOK_ALLOC_FIXED on stands for. */
void pl_hooks_fixed_sizes(guint32 sizes[PL_MAX_FIXED_SIZES]);

/** The address of libc's count of threads, if @binary has it, or 0. */
guint64 pl_hooks_thread_count(const PlBinary *binary);

/** The address of _Unwind_GetCFA if @binary has Savannah's libunwind, built to throw exceptions, or 0. */
guint64 pl_hooks_libunwind_get_cfa(const PlBinary *binary);
