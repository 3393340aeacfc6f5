/* SPDX-License-Identifier: MIT
 * arguments.h: a call's features, from its arguments and the variables that it uses from outside. */
#pragma once

#include "guest/python/layout.h"

/** Gives the call @id those of @frame, which has not run yet. Runs no code of the program's. */
void pl_py_read_arguments(uint64_t id, const PlPyFrame *frame);
