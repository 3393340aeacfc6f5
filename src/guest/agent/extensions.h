/* SPDX-License-Identifier: MIT
 * extensions.h: the agent's side of guest/wire/extension.h. */
#pragma once

#include "guest/wire/plan.h"

/** Loads and starts an interpreter's extension. This alone calls into libc of the agent's own accord. */
void pl_extensions_load(PlExtensionId id);
