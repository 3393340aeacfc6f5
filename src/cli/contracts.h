/* contracts.h: law files as operands and as output. */
#pragma once

#include "data/law/file.h"

/** Loads a law file that holds at least one contract. */
PlLawFile *pl_cli_load_law_file(const char *path, GError **error);

/** Empties @laws (PlLaw *), just inferred from @functions, into the law file at @path, with @totals (PlTotals
 * *), and says so. */
gboolean pl_cli_save_laws(const char *path, GPtrArray *laws, const GPtrArray *functions,
                          const GPtrArray *totals, GError **error);

/** Reads the value of --tolerance; NULL gives the default. */
gboolean pl_cli_parse_tolerance(const char *text, double *tolerance, GError **error);
