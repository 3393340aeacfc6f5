/* union_tags.h: finds the field that says which member of a union is live, by the names of its enumerators.
 */
#pragma once

#include "capture/inspect/types.h"

typedef struct {
    const void *member; /**< The address of its DIE. */
    uint64_t tag_value;
} PlTagChoice;

typedef struct {
    Dwarf_Die field;
    GArray *choices; /**< PlTagChoice */
} PlUnionTag;

/** The tag among the fields of @holder for its field of @union_type, or NULL. @debug owns it. */
const PlUnionTag *pl_union_tag(PlDebug *debug, Dwarf_Die *holder, Dwarf_Die *union_type);
