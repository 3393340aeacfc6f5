/* migrate.h: lets a profile of an earlier format be read as one of today's, without writing to its file. */
#pragma once

#include "data/profile/database.h"

/** Fills tables of format 2 in memory, which hide those of the file, and lets go of the file. */
gboolean pl_migrate_from_format_1(PlDatabase *database, GError **error);
