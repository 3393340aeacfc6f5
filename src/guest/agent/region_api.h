/* SPDX-License-Identifier: MIT
 * region_api.h: the functions that perflaw.h and interpreters' extensions call. */
#pragma once

#include "guest/wire/plan.h"

#include <stdbool.h>
#include <stdint.h>

/** Fills the section of perflaw.h, @size bytes at @address, in an object that has not run yet. */
void pl_region_api_open(uint64_t address, uint64_t size);

/** Loads the extension that the recorder has named. Calls libc, so the program must be at an ordinary call.
 */
void pl_region_api_load_extension(PlExtensionId id);

bool pl_region_api_is_open(void);
