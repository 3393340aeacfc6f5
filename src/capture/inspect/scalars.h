/* scalars.h: a type as the integers and pointers in it, which is how an optimiser that splits it up sees it.
 */
#pragma once

#include "capture/inspect/types.h"

/** What lies at one offset. The variants of an enum may disagree, and it then has the least of their sizes.
 */
typedef struct {
    uint64_t offset, size;
    gboolean may_be_number;
    Dwarf_Die pointer; /**< Its type, if it may be a pointer; otherwise zeros. */
} PlScalar;

/** The scalars (PlScalar) of @type, by rising offset. Of an array it has only the first few elements. */
GArray *pl_scalars_of(Dwarf_Die *type);

/** Whether a value of type @whole has one of type @part at @offset. */
gboolean pl_type_has_at(PlDebug *debug, Dwarf_Die *whole, uint64_t offset, Dwarf_Die *part);
