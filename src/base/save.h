/* save.h: writes a result to the file that a user named. */
#pragma once

#include <glib.h>
#include <stdio.h>

/** Whether @path names a pipe, a device or an open descriptor. */
gboolean pl_is_stream(const char *path);

/** Writes a result bit by bit. It need not report failed writes, but should stop soon after one. */
typedef gboolean (*PlContentWriter)(FILE *out, gconstpointer data, GError **error);

/** Replaces the file at @path, or behind it if it is a link, all or nothing, and keeps its permissions.
 * A signal that ends the process meanwhile leaves no other file. A stream is appended to. */
gboolean pl_save(const char *path, PlContentWriter write, gconstpointer data, GError **error);
gboolean pl_save_text(const char *path, const char *text, GError **error);
