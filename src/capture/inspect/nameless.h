/* nameless.h: the functions that stripping has left without a symbol. Their unwind rules still say where each
 * starts, and it is named by that, as in `gzip+0x4a20`. */
#pragma once

#include "capture/inspect/functions.h"

/** Appends to @functions (PlFunction *, which @binary owns) those that any of @patterns matches. Call it
 * once.
 */
void pl_nameless_add_matches(PlBinary *binary, GPtrArray *patterns, GPtrArray *functions);
