/* hierarchy.h: which of a binary's classes derive from which. */
#pragma once

#include "capture/inspect/debug.h"

/** Fields that some of the classes derived from one base have in common: those that @type itself declares. */
typedef struct {
    Dwarf_Die type;
    uint64_t offset; /**< Within the whole object. */
    double share;    /**< Of the base's derived classes, those that have this layer. */
    GArray *bounds;  /**< uint64_t, rising: the start and end of each stretch of their vtables. */
} PlLayer;

/** The layers (PlLayer) that an object of class @base may have on top of it, commonest first. @binary owns
 * them. */
const GArray *pl_hierarchy_layers(PlBinary *binary, Dwarf_Die *base);

/** The class whose vtable holds @address, or NULL. */
char *pl_hierarchy_class_at(const PlBinary *binary, uint64_t address);
