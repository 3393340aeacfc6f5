/* vtables.h: dynamic types that are known by the address of a vtable which DWARF describes as a variable, as
 * Rust's and Fortran's are. hierarchy.h has those of C++. */
#pragma once

#include "capture/inspect/value.h"

typedef struct {
    uint64_t address;
    char *name;     /**< of the type */
    Dwarf_Die type; /**< Zeros if several types share the vtable. */
} PlVtable;

typedef struct {
    GArray *all;    /**< PlVtable, by rising address */
    GArray *bounds; /**< For pl_draft_if_among(). */
} PlVtables;

/** Fills in the name and type, if @variable is the vtable of a type that may stand for @base. */
typedef gboolean (*PlVtableTest)(Dwarf_Die *variable, Dwarf_Die *base, PlVtable *vtable);

/** @debug owns them. */
const PlVtables *pl_vtables_of(PlDebug *debug, Dwarf_Die *base, PlVtableTest test);

/** Adds the label @name for the type whose vtable is at @pointer. It is missing if that is not in @vtables.
 */
gboolean pl_vtables_add_label(PlPlanBuilder *builder, const PlVtables *vtables, PlDraft pointer,
                              PlOrigin origin, const char *name);

/** Makes @value missing unless @pointer leads to @vtable. */
void pl_vtable_guard(PlPlanBuilder *builder, PlValue *value, const PlVtable *vtable, PlDraft pointer);
