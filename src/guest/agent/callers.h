/* SPDX-License-Identifier: MIT
 * callers.h: whether a return address may be replaced while its call is measured.
 *
 * Code that a C compiler made is unwound by rules, which a stub has too. A language runtime walks the frames
 * of its own code by looking their return addresses up, and dies at one that it does not know. */
#pragma once

#include "guest/agent/system.h"

/** False for an address in generated code, in code without unwind rules, or in an object that lists its
 * return addresses. */
PL_RARE bool pl_caller_bears_stub(uint64_t return_address);
