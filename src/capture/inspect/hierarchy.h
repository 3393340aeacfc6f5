/* hierarchy.h: which of a binary's classes derive from which. */
#pragma once

#include "capture/inspect/debug.h"

/** A part that some of the classes derived from one base have in common: the fields that @type declares. */
typedef struct {
    Dwarf_Die type;
    uint64_t offset; /**< Within the whole object. */
    double share;    /**< Of the base's derived classes, those that have this subobject. */
    GArray *bounds;  /**< uint64_t, rising: the start and end of each stretch of their vtables. */
} PlSubobject;

/** The subobjects (PlSubobject) that an object of class @base may have on top of it, commonest first. @binary
 * owns them. */
const GArray *pl_hierarchy_subobjects(PlBinary *binary, Dwarf_Die *base);

/** The class whose vtable holds @address, or NULL. */
char *pl_hierarchy_class_at(const PlBinary *binary, uint64_t address);
