/* faster_helpers.h: Valgrind works some vector instructions out byte by byte, in C. A video codec spends a
 * tenth of its simulated time there, so the real instructions stand in. */
#pragma once

#include "guest/simulator/core.h"

/** Redirects @call if there is a faster function that does the same. */
void pl_use_faster_helper(IRExpr *call);
