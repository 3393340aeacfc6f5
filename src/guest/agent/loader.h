/* SPDX-License-Identifier: MIT
 * loader.h: follows the dynamic loader's list of objects, and has each new one patched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Whether the loader is glibc's, whose list we can follow. */
bool pl_loader_init(void);

/** Patches new objects and forgets unloaded ones. Called at start-up, and then under the loader's lock. */
void pl_loader_update(void);
