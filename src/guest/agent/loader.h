/* SPDX-License-Identifier: MIT
 * loader.h: follows the dynamic loader's list of objects, and has each new one patched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Whether the loader is glibc's, whose list we can follow. */
bool pl_loader_init(void);

/** Patches new objects and forgets unloaded ones. Called at start-up, and then under the loader's lock. */
void pl_loader_update(void);

/** Follows the list in @state from here on. The recorder has entered the objects that are loaded now. */
void pl_loader_take_over(const void *state);

/** Forgets all objects, whose patches the recorder has taken out. */
void pl_loader_let_go(void);
