/* derived.h: the classes that an object with a vtable may really be of. */
#pragma once

#include "inspect/datum.h"

/** The whole object (PlDatum) that @base is part of, once for each class of this binary that derives from
 * its type. Each is missing unless the object is of that very class. */
GArray *pl_derived_objects(PlCompiler *compiler, const PlDatum *base);

/** The class whose vtable holds @address, or NULL. */
char *pl_derived_class_at(const PlBinary *binary, uint64_t address);
