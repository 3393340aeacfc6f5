/* SPDX-License-Identifier: MIT
 * calls.h: each thread's stack of recorded calls. Whatever way the interpreter tells of them ends here. */
#pragma once

#include "guest/python/functions.h"

/** False if it cannot be done. */
bool pl_py_calls_start(void);

/** @frame, of a recorded @function, begins to run inside @outer or, if it is a generator's, @resumes. */
void pl_py_enter(PlPyFunction *function, const PlPyFrame *frame, const PlPyFrame *outer, bool resumes);

/** It ends, or @yields. Nothing happens if it was not entered. */
void pl_py_leave(const PlPyFrame *frame, PlPyFunction *function, bool yields);
