/* unmatched.h: works out why a pattern matched no function. */
#pragma once

#include "capture/inspect/pattern.h"

/** The cause and the fix, for a @pattern that matched nothing in @binaries (PlBinary *, the program first).
 */
char *pl_unmatched_explain(GPtrArray *binaries, const PlPattern *pattern);
