/* SPDX-License-Identifier: MIT
 * objects.h: the program and libraries that are loaded, and which of them holds an address. */
#pragma once

#include "guest/wire/resident.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

/* Only loader.c writes these, and a recorder that attaches. */
extern PlLoadedObject pl_objects[PL_MAX_OBJECTS];
extern uint32_t pl_object_count;
extern const uint32_t *pl_libc_thread_count;

/** The plan of the object that holds @address, whose @bias is then set; or NULL. */
const PlPlan *pl_objects_plan_at(uint64_t address, uint64_t *bias);

/** The location (see guest/wire/plan.h) of @address, or 0 if it is in no object. */
uint64_t pl_objects_locate(uint64_t address);

/** The number of threads in the process, or PL_MISSING. */
uint64_t pl_objects_thread_count(void);

bool pl_objects_has_trampoline_at(uint64_t address);

/** Answers _dl_find_object if @address is in a trampoline. */
bool pl_objects_find_trampoline(uint64_t address, struct dl_find_object *found);

/** If *@pc is at the copy of a displaced instruction, moves it to the original and returns that copy. */
const PlCopy *pl_objects_leave_copy(uint64_t *pc);

/** Undoes that. If *@pc has since been moved to another displaced instruction, it goes to that one's copy. */
void pl_objects_return_to_copy(const PlCopy *copy, uint64_t *pc);
