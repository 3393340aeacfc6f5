/* regions.h: puts a region into a function, and perhaps one around each of its outer loops.
 *
 * A region is a variable with a cleanup attribute, so it ends however its scope is left, but for a longjmp.
 */
#pragma once

#include "capture/instrument/entry.h"

typedef struct {
    gboolean marks_loops, has_cxx11;
    void (*warn)(const char *text); /**< Hears of what is left alone. */
} PlMarking;

/** Makes the insertions in @file, and returns the PlEntryFunction * that they call. If there is an @obstacle,
 * or the body holds one, there are none. */
GPtrArray *pl_regions_mark(PlMarking marking, PlSourceFile *file, const PlSourceFunction *definition,
                           const char *obstacle);
