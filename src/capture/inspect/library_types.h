/* library_types.h: the types of libstdc++ and libc++. Their usual layouts are fixed by their ABIs and written
 * out here, since clang often only declares them in DWARF. */
#pragma once

#include "capture/inspect/value.h"

/** Whether @type is the library's own, so that its fields mean nothing to a user. */
gboolean pl_library_type_is_opaque(PlDebug *debug, Dwarf_Die *type);

/** Adds the feature @name for the length of a string, view or container. FALSE if @value is none. */
gboolean pl_library_type_add_length(PlPlanBuilder *builder, const PlValue *value, const char *name);

/** What a smart pointer or an iterator leads to. */
gboolean pl_library_type_follow(PlPlanBuilder *builder, const PlValue *value, PlValue *target);

/** What an atomic, an optional, an array or an adaptor holds. */
gboolean pl_library_type_unwrap(PlPlanBuilder *builder, const PlValue *value, PlValue *content);

typedef enum { PL_PASSING_UNKNOWN, PL_PASSING_BY_REFERENCE, PL_PASSING_IN_TWO_WORDS } PlLibraryPassing;

/** How a value of @type is passed, where its name is enough to tell. */
PlLibraryPassing pl_library_type_passing(PlDebug *debug, Dwarf_Die *type);
