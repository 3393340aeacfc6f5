/* SPDX-License-Identifier: MIT
 * generators.h: the measured calls of generators and coroutines that wait to be resumed.
 *
 * Such a call begins at the first resumption, and costs the sum of them all. It ends with the last, or when
 * the generator is dropped, which from 3.12 on need not run any of its code. */
#pragma once

#include "guest/python/layout.h"

void pl_py_generators_start(void);

/** Suspends the call @id of @site. */
void pl_py_generator_yields(const PlPyFrame *frame, uint32_t site, uint64_t id);

/** Takes up the call of @frame and returns its id, or 0 if it is not being measured. */
uint64_t pl_py_generator_resumes(const PlPyFrame *frame);
