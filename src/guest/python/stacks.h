/* SPDX-License-Identifier: MIT
 * stacks.h: reads the interpreter's own chain of frames, which has the retired functions too. */
#pragma once

#include "guest/python/functions.h"

/** The site of @frame's function or, if that is not recorded, of the nearest one around it; 0 if none is
 * near. */
uint32_t pl_py_nearest_site(const PlPyFrame *frame);

/** Takes a sample for the call of @site in @frame, with the calls around it. With no frame, the site stands
 * alone, and with neither the stack is empty. Returns the tick before which no other sample is due. */
uint64_t pl_py_sample(uint32_t site, const PlPyFrame *frame);
