/* container_layout.h: where a standard container keeps the words that give its length. An allocator, a
 * comparator or a hash with state moves them, and so does libstdc++'s checked mode. */
#pragma once

#include "capture/inspect/types.h"
#include "capture/languages/languages.h"

/** Sets @shift to how many bytes further on they lie than in the usual container of that @family. It goes by
 * the members, or else by the name, since clang often only declares the type. FALSE if neither tells. */
gboolean pl_container_shift(PlDebug *debug, Dwarf_Die type, PlTypeFamily family, uint64_t *shift);
