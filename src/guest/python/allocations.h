/* SPDX-License-Identifier: MIT
 * allocations.h: counts for `alloc` the small blocks that Python takes from its own arenas, and not from
 * malloc. */
#pragma once

void pl_py_allocations_start(void);
