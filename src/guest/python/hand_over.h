/* SPDX-License-Identifier: MIT
 * hand_over.h: keeps the lifetimes of arguments on 3.11 as they are unrecorded.
 *
 * When one Python function calls another, the interpreter moves the caller's references into the new frame.
 * With a hook on frames it copies them, and drops the caller's after the call. An argument that the callee
 * deletes would then live on, and sys.getrefcount would say one more. */
#pragma once

#include "guest/python/layout.h"

/** If @caller, which may be NULL, has made @frame by a plain call, drops its references to the arguments. */
void pl_py_hand_over(PlPyFrame *caller, const PlPyFrame *frame);
