/* file.h: law files on disk. */
#pragma once

#include "data/law/parse.h"

/** Reads the law file at @path, which may be a pipe. The caller owns the result. */
PlLawFile *pl_law_file_load(const char *path, GError **error);

/** The text of a file that holds @inferred (PlContract *) and all that people wrote in @old, which may be
 * NULL: its comments, budgets, shapes, and laws that rest on no calls and have no successor. */
char *pl_law_file_text(const GPtrArray *inferred, const PlLawFile *old);

/** Writes pl_law_file_text() to @path, all or nothing, and counts the old laws that it @dropped. Refuses to
 * replace a file that is not a law file. */
gboolean pl_law_file_save(const char *path, const GPtrArray *inferred, guint *dropped, GError **error);
