/* line_cache.h: where code is in the source, remembered from one recording of a build to the next. For each
 * answer libdw decodes the line table of a whole unit. */
#pragma once

#include "capture/inspect/functions.h"

/* @binary must have its DWARF loaded. */

/** "file:line" of the instruction at @address, or NULL. */
char *pl_line_cache_line(PlBinary *binary, uint64_t address);

/** "file:line" at which @function is defined, or NULL. */
char *pl_line_cache_definition(PlBinary *binary, const PlFunction *function);
