/* probeable.h: whether a function can be patched, and whether its return can be watched. */
#pragma once

#include "inspect/functions.h"
#include "x86_64/cut.h"

/** A target for each of @functions, its owner, with any refusal that is known before cutting. */
GArray *pl_probeable_targets(PlBinary *binary, const GPtrArray *functions);

/** Whether @function, or one that it jumps to, looks at its own return address. */
gboolean pl_probeable_reads_return_address(PlBinary *binary, const PlFunction *function);
