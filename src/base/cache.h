/* cache.h: keeps what was slow to work out from a binary, under the user's cache folder.
 *
 * Nothing depends on it: an entry that is missing, damaged or cannot be written is just worked out again.
 * Each build of perflaw has keys of its own, and the entries used longest ago make room for new ones. */
#pragma once

#include <glib.h>

/** The value stored under @key, if it is whole and of @type; otherwise NULL. */
GVariant *pl_cache_get(const char *key, const char *type);
/** Consumes a floating @value. */
void pl_cache_put(const char *key, GVariant *value);

/** For an entry that is too large to copy: a descriptor of its file, or -1. */
int pl_cache_open(const char *key);
/** Stores under @key the file that @write fills, unless that returns FALSE. */
void pl_cache_write(const char *key, gboolean (*write)(int descriptor, gpointer data), gpointer data);
