/* loops.h: finds a function's outer loops, and the bodies in which their turns are counted. */
#pragma once

#include "capture/instrument/statements.h"

typedef struct {
    guint first, last;
} PlTokenRange;

typedef struct {
    CXCursor cursor;
    PlTokenRange tokens;
    const char *obstacle; /**< Why it must be left alone, or NULL. */
    GArray *bodies; /**< PlTokenRange: its own and its inner loops'. NULL if a macro hides one of them. */
} PlLoop;

/** A new array of PlLoop. Those in lambdas and local classes are not @body's own. */
GArray *pl_loops_find(const PlSourceFile *file, CXCursor body);
