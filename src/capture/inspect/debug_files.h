/* debug_files.h: finds a binary's separate debug file, and keeps it uncompressed in the cache. Inflating one
 * can take longer than the program runs. */
#pragma once

#include "capture/inspect/binary.h"

/** For a Dwfl whose module has its PlBinary as user data. */
extern const Dwfl_Callbacks pl_debug_file_finder;

/** The DWARF of @binary, or NULL. */
Dwarf *pl_debug_file_load(PlBinary *binary);
