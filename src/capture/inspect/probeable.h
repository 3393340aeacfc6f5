/* probeable.h: whether a function can be patched, and whether its return can be watched. */
#pragma once

#include "capture/inspect/functions.h"
#include "capture/x86_64/detour.h"

/** A target for each of @functions, its owner, with any refusal that is known before its detour is planned.
 */
GArray *pl_probeable_targets(PlBinary *binary, const GPtrArray *functions);

/** Plans the detours of @targets. One whose owner, or a function that it jumps to, looks at its own return
 * address is only counted. */
void pl_probeable_plan_detours(PlBinary *binary, GArray *targets);
