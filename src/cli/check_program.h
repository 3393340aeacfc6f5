/* check_program.h: records a program for `check`. */
#pragma once

#include "cli/sweeping.h"
#include "cli/versions.h"

typedef struct {
    char **command;
    const char *path; /**< The profile to keep; NULL for none. */
    char **features;  /**< Further paths to read. May be NULL. */
    char **labels;    /**< KEY=VALUE for each run. May be NULL. */
    PlSweepRequest sweep;
    gboolean spare_stdout; /**< Send the program's output to stderr. */
    gint64 input_at;       /**< Where standard input is to stand, or -1 if it cannot be moved. */
    gboolean simulates;
} PlCheckedProgram;

/* If recording or the program fails, these say why and return FALSE. */

/** Records the functions and metrics that @laws are about, and gives @new their calls and totals. */
gboolean pl_cli_record_laws(PlLoadedVersion *new, PlVersion laws, PlCheckedProgram program);

/** Records the whole program in @metrics (PL_METRIC_BIT of each), and gives @new only its totals. */
gboolean pl_cli_record_totals(PlLoadedVersion *new, guint32 metrics, PlCheckedProgram program);
