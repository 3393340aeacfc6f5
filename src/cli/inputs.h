/* inputs.h: the INPUT... operands, and the -f and -m options that choose from them. */
#pragma once

#include "analysis/findings/ledger.h"

/** Loads profiles, URLs and tables ("-" is standard input), and pools them into one PlCalls for each
 * function. With no @paths, loads PL_DEFAULT_PROFILE. @metrics, which may be NULL, names tables' further
 * metrics. Unless @ledger is NULL, the profiles' time is charged to it. */
GPtrArray *pl_cli_load_inputs(char *const *paths, char *const *metrics, PlLedger *ledger, GError **error);

/** Removes from @all the functions that match none of @patterns (names or globs; NULL keeps all but those on
 * request). Fails, with near names, if a pattern matches nothing. */
gboolean pl_cli_keep_functions(GPtrArray *all, char *const *patterns, GError **error);

/** Whether @metric is among @metrics, in any letter case. NULL, or none, stands for all. */
gboolean pl_cli_wants_metric(char *const *metrics, const char *metric);

/** Whether -f and -m, as @patterns and @metrics, leave room for findings. */
gboolean pl_cli_wants_findings(char *const *patterns, char *const *metrics);

/** The names in the values of a repeatable option such as `-m time,alloc`; NULL for NULL. */
char **pl_cli_split_names(char *const *values);
