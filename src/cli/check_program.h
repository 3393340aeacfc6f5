/* check_program.h: records what a law file is about, for `check LAWS -- PROGRAM`. */
#pragma once

#include <glib.h>

typedef struct {
    char **command;
    const char *path;      /**< The profile to keep; NULL for none. */
    char **features;       /**< Further paths to read. May be NULL. */
    char **labels;         /**< KEY=VALUE for each run. May be NULL. */
    char **each;           /**< The values of --each. May be NULL. */
    gboolean spare_stdout; /**< Send the program's output to stderr. */
} PlCheckedProgram;

/** Records the functions and metrics that @contracts name, and returns their calls (PlCalls *). If recording
 * or the program fails, says why and returns NULL. */
GPtrArray *pl_cli_record_contracts(const GPtrArray *contracts, PlCheckedProgram program);
