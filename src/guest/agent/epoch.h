/* SPDX-License-Identifier: MIT
 * epoch.h: a span of time in which the program's mappings and signal masks are taken not to change. */
#pragma once

#include <stdint.h>

/** Has all threads forget what they know of pages and signals. */
void pl_epoch_advance(void);

uint32_t pl_epoch_now(void);
