/* arrays.h: what GLib's arrays lack. */
#pragma once

#include <glib.h>

/** Removes and frees the items whose entry in @kept is FALSE, in linear time. The rest keep their order. */
void pl_array_keep(GPtrArray *array, const gboolean *kept);
