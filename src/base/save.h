/* save.h: writes a result to the file that a user named. */
#pragma once

#include <glib.h>

/** Replaces the file at @path, or behind it if it is a link, all or nothing. A pipe or a device is written
 * to. */
gboolean pl_save(const char *path, const char *bytes, size_t size, GError **error);
gboolean pl_save_text(const char *path, const char *text, GError **error);
