/* standard_types.h: the types of C++'s standard library, as guest/instrument/prologue.h wants to be told of
 * them. */
#pragma once

#include "capture/instrument/syntax.h"
#include "capture/languages/languages.h"

/** Whether the record @type is the standard library's. If so, sets @family. */
gboolean pl_standard_type_family(CXType type, PlTypeFamily *family);

/** For a container: the template argument of perflaw_give_length_(). The type's own arguments may be private,
 * so this names one that is laid out alike. NULL if it has no size(). */
char *pl_standard_type_stand_in(CXType type);

/** The least size in words at which a container of @family holds its own length. */
guint pl_standard_type_least_words(PlTypeFamily family);

/** Appends the specialisations for the containers and pointers that @unit has. */
void pl_standard_types_specialise(CXTranslationUnit unit, GString *code);
