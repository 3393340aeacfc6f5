/* predict_table.h: `predict --table`. */
#pragma once

#include <glib.h>

/** Prints the table at @path with a further column for each of the @levels (double), from @laws (PlLaw *),
 * which are all for one metric. */
gboolean pl_cli_predict_table(const GPtrArray *laws, const char *path, const GArray *levels, GError **error);
