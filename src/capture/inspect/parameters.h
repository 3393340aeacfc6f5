/* parameters.h: finds a function's arguments at its entry. */
#pragma once

#include "capture/inspect/value.h"

/** The parameters (PlRoot) that can be found, in order. Where some cannot, adds the registers that may hold
 * them to the plan as features. */
GArray *pl_parameters_find(PlPlanBuilder *builder, gboolean is_clone);

/** Adds the first @count argument registers that are not among the bits of @taken as features. */
void pl_parameters_add_registers(PlPlanBuilder *builder, uint32_t taken, unsigned count);

/** For a Fortran procedure without debug information: adds each of the first arguments that the code reads as
 * one default integer, under its position, as in `arg3`. */
void pl_parameters_add_references(PlPlanBuilder *builder);
