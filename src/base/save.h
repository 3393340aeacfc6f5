/* save.h: writes a result to the file that a user named. */
#pragma once

#include <glib.h>

/** Whether @path names a pipe, a device or an open descriptor. */
gboolean pl_is_stream(const char *path);

/** Replaces the file at @path, or behind it if it is a link, all or nothing, and keeps its permissions.
 * A stream is appended to. */
gboolean pl_save(const char *path, const char *bytes, size_t size, GError **error);
gboolean pl_save_text(const char *path, const char *text, GError **error);
