/* source.h: what DWARF tells of a function's source and of how it was compiled. */
#pragma once

#include "capture/inspect/debug.h"
#include "capture/inspect/pattern.h"

/** "file:line" of @function, or NULL. */
char *pl_source_location(Dwarf_Die *function);

/** The qualified name of @function, or of an inlined copy; NULL if it has none. */
char *pl_source_name(Dwarf_Die *function);

/** "file:line" of the call that an @inlined copy stands for, or NULL. */
char *pl_source_call_site(Dwarf_Die *inlined);

/** "file:line" of the instruction at @address, or NULL. */
char *pl_source_line_at(PlBinary *binary, uint64_t address);

/** The same for a call. In Rust, where most calls are made by inlined library code, it is the line of the
 * function's own that leads there. */
char *pl_source_line_of_call(PlBinary *binary, uint64_t address);

gboolean pl_source_is_unoptimised(Dwarf_Die *function);

/** The functions of @binary that hold an inlined copy of one that @pattern names, as a phrase; NULL if none
 * does. With @only_unit_of other than 0, looks only in the unit of the function at that address. */
char *pl_source_inlined_into(PlBinary *binary, const PlPattern *pattern, uint64_t only_unit_of);
