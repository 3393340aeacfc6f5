/* suggest.h: finds the names that a mistyped one was probably meant to be. */
#pragma once

#include <glib.h>

/** Up to @limit of @names (char *) that are near @typed, nearest first, joined by ", "; NULL if none is. */
char *pl_suggest(const char *typed, const GPtrArray *names, guint limit);
