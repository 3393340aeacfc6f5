/* debug_files.h: finds a binary's separate debug file, and keeps it uncompressed in the cache. Inflating one
 * can take longer than the program runs. */
#pragma once

#include <elfutils/libdwfl.h>
#include <glib.h>

typedef struct {
    const char *identity; /**< of the binary */
    gboolean was_sought;
} PlDebugFile;

/** For a Dwfl whose module has its PlDebugFile as user data. */
extern const Dwfl_Callbacks pl_debug_file_finder;

/** The DWARF of @module, or NULL. */
Dwarf *pl_debug_file_load(const PlDebugFile *file, Dwfl_Module *module);

/** In hexadecimal, or NULL if it has none. */
char *pl_module_build_id(Dwfl_Module *module);
