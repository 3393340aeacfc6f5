/* error.h: the one error domain. Messages are for users: they name the cause, then the fix. */
#pragma once

#include <glib.h>

#define PL_ERROR pl_error_quark()
GQuark pl_error_quark(void);

/** Sets @error and returns FALSE, so that a failure is one statement. */
gboolean pl_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
