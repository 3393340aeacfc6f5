/* contracts.h: law files as operands and as output. */
#pragma once

#include "law/file.h"

#include <jansson.h>

/** Loads a law file that holds at least one contract. */
PlLawFile *pl_cli_load_law_file(const char *path, GError **error);

/** The contracts of a law file or, for any other input, its laws, inferred now. Sets @functions (PlCalls *)
 * to the calls behind them, or to NULL for a law file. @patterns and @metrics, which may be NULL, choose
 * among them. */
GPtrArray *pl_cli_load_version(const char *path, char *const *patterns, char *const *metrics,
                               GPtrArray **functions, GError **error);

/** Empties @laws (PlLaw *), just inferred from @functions, into the law file at @path, and says so. */
gboolean pl_cli_save_laws(const char *path, GPtrArray *laws, const GPtrArray *functions, GError **error);

/** The metrics that @contracts name, each once. */
GStrv pl_cli_contract_metrics(const GPtrArray *contracts);

/** Reads the value of --tolerance; NULL gives the default. */
gboolean pl_cli_parse_tolerance(const char *text, double *tolerance, GError **error);

/** Prints @json on stdout, and takes it. */
void pl_cli_print_json(json_t *json);
