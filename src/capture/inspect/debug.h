/* debug.h: finds things in a binary's DWARF. Each unit is indexed when it is first needed, and the whole file
 * only when a unit lacks the answer. */
#pragma once

#include "capture/inspect/binary.h"

#include <dwarf.h>

/** Runs its body for each child of the Dwarf_Die * @parent. */
#define PL_EACH_CHILD(child, parent)                                                                         \
    for (Dwarf_Die child, *child##_more = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;              \
         child##_more; child##_more = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

/** No sound DWARF nests deeper, so walks stop here. */
enum { PL_MOST_NESTING = 48 };

typedef enum { PL_LIBRARY_NONE, PL_LIBRARY_GNU, PL_LIBRARY_LLVM } PlLibrary;

/** Opens the debug information on first use. NULL if there is none. @binary owns it. */
PlDebug *pl_debug_of(PlBinary *binary);

/** Every unit (Dwarf_Die), those of a dwz file included. */
const GArray *pl_debug_units(PlDebug *debug);

/** The name of a .dwo file whose unit could not be read, or NULL. */
const char *pl_debug_unread_unit_file(const PlDebug *debug);

/** The function whose code begins at @address. */
gboolean pl_debug_function(PlDebug *debug, uint64_t address, Dwarf_Die *function);

/** The variable at @address, or else (as with 0) of the symbol @name, preferring the unit of @near. */
gboolean pl_debug_variable(PlDebug *debug, Dwarf_Die *near, uint64_t address, const char *name,
                           Dwarf_Die *variable);

/** Where @variable always is, or 0. */
uint64_t pl_debug_address_of(Dwarf_Die *variable);

typedef struct {
    uint64_t address;
    Dwarf_Die die;
} PlStaticVariable;

/** Every variable (PlStaticVariable) that is outside all functions and has an address. */
const GArray *pl_debug_static_variables(PlDebug *debug);

/** A number that types of one qualified name share; 0 for a type without a name. */
uint64_t pl_debug_type_id(PlDebug *debug, Dwarf_Die *type);
uint64_t pl_debug_id_of_name(const char *qualified_name);

/** The type or typedef with that id, preferring the unit of @near, which may be NULL. Never a mere
 * declaration. */
gboolean pl_debug_type(PlDebug *debug, Dwarf_Die *near, uint64_t id, Dwarf_Die *type);
/** The same from any unit, unless units disagree on its layout. */
gboolean pl_debug_sole_type(PlDebug *debug, uint64_t id, Dwarf_Die *type);

/** The standard C++ library that @type belongs to, if any. */
PlLibrary pl_debug_library(PlDebug *debug, Dwarf_Die *type);

/** The outermost namespace around @type, which in Rust is its crate; or NULL. */
const char *pl_debug_outermost_scope(PlDebug *debug, Dwarf_Die *type);

/** A table that lives as long as @debug, for whoever knows @key. Its values are freed with @free_value. */
GHashTable *pl_debug_cache(PlDebug *debug, const char *key, GDestroyNotify free_value, gboolean *is_new);
