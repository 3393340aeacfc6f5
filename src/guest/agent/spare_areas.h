/* SPDX-License-Identifier: MIT
 * spare_areas.h: the areas of recorders that have left. A signal handler may yet return into one, so it is
 * never unmapped, but waits for the same plan to come again. */
#pragma once

#include "guest/wire/plan.h"

#include <dlfcn.h>
#include <stdbool.h>

void pl_spare_areas_add(const PlPlan *plan, uint64_t bias, char *area);

/** One that was built from the same @plan for the object at @bias, or NULL. */
char *pl_spare_areas_take(const PlPlan *plan, uint64_t bias);

/** Answers _dl_find_object if @address is in one. */
bool pl_spare_areas_find(uint64_t address, struct dl_find_object *found);
