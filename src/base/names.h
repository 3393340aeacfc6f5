/* names.h: lists of names (char *), and the patterns that choose functions by name. */
#pragma once

#include <glib.h>

gboolean pl_names_have(const GPtrArray *names, const char *name);
/** Appends @name, not a copy, unless it is there already. */
void pl_names_add(GPtrArray *names, const char *name);
/** Keeps the first of each name. For a long list, add them all and then call this. */
void pl_names_drop_repeats(GPtrArray *names);
/** "a, b, c". The caller frees it. */
char *pl_names_join(const GPtrArray *names);

/** Whether @pattern, a name or a glob, chooses a recorded @function. It may end in @library, and may leave
 * out scopes, template arguments and parameter types, or be a short name. */
gboolean pl_function_matches(const char *pattern, const char *function);
/** The same for any of @patterns. NULL chooses every function. */
gboolean pl_function_is_chosen(char *const *patterns, const char *function);

/** A regular expression for names, in any letter case. Keep it static: it is compiled at its first use. */
typedef struct {
    const char *source;
    GRegex *compiled;
} PlNameRegex;

gboolean pl_name_fits(const char *name, PlNameRegex *regex);
