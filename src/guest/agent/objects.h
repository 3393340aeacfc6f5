/* SPDX-License-Identifier: MIT
 * objects.h: keeps up with the program and libraries that are loaded, and has each new one patched. */
#pragma once

#include "guest/wire/plan.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

/** Whether the loader is glibc's, whose list of objects we can follow. */
bool pl_loader_init(void);

/** Patches new objects and forgets unloaded ones. Called at start-up, and then under the loader's lock. */
void pl_loader_update(void);

/** The plan of the object that holds @address, whose @bias is then set; or NULL. */
const PlPlan *pl_objects_plan_at(uint64_t address, uint64_t *bias);

/** The location (see guest/wire/plan.h) of @address, or 0 if it is in no object. */
uint64_t pl_objects_locate(uint64_t address);

/** The number of threads in the process, or PL_MISSING. */
uint64_t pl_loader_thread_count(void);

/** Answers _dl_find_object if @address is in a trampoline. */
bool pl_objects_find_trampoline(uint64_t address, struct dl_find_object *found);

/** If *@pc is at the copy of a displaced instruction, moves it to the original and returns that copy. */
const PlCopy *pl_objects_leave_copy(uint64_t *pc);

/** Undoes that. If *@pc has since been moved to another displaced instruction, it goes to that one's copy. */
void pl_objects_return_to_copy(const PlCopy *copy, uint64_t *pc);
