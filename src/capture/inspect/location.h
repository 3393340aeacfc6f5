/* location.h: where DWARF says that a parameter is at its function's very first instruction. */
#pragma once

#include "capture/inspect/value.h"

/** Fills in all of @value but its type, if @parameter's location holds at the entry. Sets a bit in
 * @registers for the DWARF number of each register that it uses. */
gboolean pl_location_at_entry(PlPlanBuilder *builder, Dwarf_Die *parameter, PlValue *value,
                              uint32_t *registers);

/** The read of the register with this DWARF @number. */
PlDraft pl_location_register(PlPlanBuilder *builder, unsigned number);

/** The register that @op names as a place, or -1. */
int pl_location_op_register(const Dwarf_Op *op);

/** Whether the expression is a constant, which is then put in @draft. */
gboolean pl_location_constant(PlPlanBuilder *builder, const Dwarf_Op *ops, size_t count, PlDraft *draft);

/** The register that is the frame base of @function, or -1. */
int pl_location_frame_register(Dwarf_Die *function);

gboolean pl_location_frame_is_call_frame(Dwarf_Die *function);
