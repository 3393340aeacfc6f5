/* definitions.h: finds the functions, methods and lambdas that a translation unit defines outside system
 * headers. */
#pragma once

#include "capture/instrument/syntax.h"

typedef struct {
    CXCursor cursor, body;
    CXCursor owner;       /**< The class that `this` points to, or the null cursor. */
    char *name;           /**< Qualified, and with the types of its parameters if it is overloaded. */
    const char *obstacle; /**< Why it must be left alone, as far as its declaration tells; or NULL. */
    gboolean never_returns;
} PlSourceFunction;

/** A new array of PlSourceFunction. */
GArray *pl_definitions_find(CXTranslationUnit unit);

/** Whether one of @patterns (PlPattern *) selects it. */
gboolean pl_definition_matches(const PlSourceFunction *definition, const GPtrArray *patterns);
