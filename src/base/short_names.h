/* short_names.h: long C++ and Rust names, cut down to what tells them apart.
 *
 * A long name has a fixed ladder of abbreviations, from `parser::key` through `parser<Json>::key(int)` to
 * `parser::key~3fa2`, which ends in a hash of the whole. It is shown as the first that no other name shares.
 * The ladder depends on the name alone, so any rung is understood in any other input. */
#pragma once

#include <glib.h>

#define PL_LONGEST_WHOLE_NAME 48

/** From full name (borrowed) to short name (owned), for those of @names that get shorter. @names may hold
 * repeats. */
GHashTable *pl_short_names(const GPtrArray *names);

/** The short name of @name, or else @name. @short_names may be NULL. */
const char *pl_short_name(GHashTable *short_names, const char *name);

/** Whether @short_name is on the ladder of @name. It may be on others too. */
gboolean pl_is_short_name_of(const char *short_name, const char *name);

/** Those of @names (borrowed) that @name may stand for, each once: itself if it is there, or else all that
 * have it on their ladders. */
GPtrArray *pl_full_names(const char *name, const GPtrArray *names);
