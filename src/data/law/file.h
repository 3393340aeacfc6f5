/* file.h: law files on disk. */
#pragma once

#include "data/law/parse.h"

/** Reads the law file at @path, which may be a pipe. The caller owns the result. */
PlLawFile *pl_law_file_load(const char *path, GError **error);

/** The text of a file that holds @inferred (PlContract *), @totals (PlTotals *) and all that people wrote in
 * @old. The last two may be NULL. People wrote its comments, budgets, shapes, and laws that rest on no calls
 * and have no successor. */
char *pl_law_file_text(const GPtrArray *inferred, const GPtrArray *totals, const PlLawFile *old);

/** Writes pl_law_file_text() to @path, all or nothing, and counts the old laws that it @dropped. Refuses to
 * replace a file that is not a law file. */
gboolean pl_law_file_save(const char *path, const GPtrArray *inferred, const GPtrArray *totals,
                          guint *dropped, GError **error);
