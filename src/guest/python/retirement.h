/* SPDX-License-Identifier: MIT
 * retirement.h: chooses the functions whose calls cost more to follow than they tell.
 *
 * The choice goes by self time. That is all that a retired function loses to its caller, since samples still
 * find it on the stacks of its callees. So a chain of wrappers goes, and the function that does the work
 * stays. */
#pragma once

#include "guest/python/functions.h"

/** Counts a stretch of @function's running, from tick @began to @now, with @self_ticks outside recorded
 * callees. If that retires it, returns the self time that the choice rested on, and otherwise 0. */
uint64_t pl_py_retirement_weigh(PlPyFunction *function, uint64_t began, uint64_t now, uint64_t self_ticks);

/** Whether it has been retired, or the recording is over. */
bool pl_py_is_retired(PlPyFunction *function);

/** sys.monitoring then stops telling of it. The frame hook sees every call anyway. */
static inline bool pl_py_retirement_hides(void)
{
    return pl_py.minor_version >= 12;
}
