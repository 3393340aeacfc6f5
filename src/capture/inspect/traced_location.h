/* traced_location.h: finds a parameter at its function's entry, by taking the first location that DWARF gives
 * it and tracing that back through the prologue. It serves where the type does not tell how a value is
 * passed: Rust has no fixed convention, and in Fortran DWARF's type is the same by value and by reference. */
#pragma once

#include "capture/inspect/value.h"

/** As pl_location_at_entry(). */
gboolean pl_location_traced(PlPlanBuilder *builder, Dwarf_Die *parameter, PlValue *value,
                            uint32_t *registers);
