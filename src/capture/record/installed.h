/* installed.h: finds the files that come with the command, wherever its tree has been put. */
#pragma once

#include <glib.h>

/** The path of the file @name in lib/perflaw, beside this command's bin. NULL if it cannot be read. */
char *pl_installed_file(const char *name, GError **error);

/** The same, spelt so that LD_PRELOAD can hold it for as long as this process lives. */
char *pl_preloadable_file(const char *name, GError **error);
