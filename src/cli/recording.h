/* recording.h: records a command, for `record`, `run` and `check`. */
#pragma once

#include "capture/record/record.h"
#include "cli/sweeping.h"

#define PL_LABEL_OPTION(labels)                                                                              \
    {                                                                                                        \
        "label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, labels, "Store this with each run, as in build=7",       \
            "KEY=VALUE"                                                                                      \
    }

#define PL_SIMULATE_OPTION(flag)                                                                             \
    {                                                                                                        \
        "simulate", 0, 0, G_OPTION_ARG_NONE, flag,                                                           \
            "Run under Valgrind, for exact counts of instructions and measured sizes", NULL                  \
    }

/** -f, -m, -o and the other options of `record`. */
extern const GOptionEntry pl_recording_options[];

/** Has the next function rotate its profile as @options say, which are borrowed. */
void pl_cli_set_rotation(const PlRotationOptions *options);

/** Records @command as pl_recording_options say, and sets @path to the profile's.
 * Prints any error. Sets @status as pl_record() does. */
gboolean pl_cli_record_as_told(char **operands, char **command, const char **path, int *status);

/** Has that call @report if --for ends the recording of a command, before it waits for that to end. */
void pl_cli_on_early_profile(void (*report)(const char *path));

/** Records as @options say, filling in their callbacks. Prints any error. Sets @status as pl_record() does.
 */
gboolean pl_cli_record(PlRecordOptions options, PlSweepRequest request, int *status);

/** Sets @metrics to the PL_METRIC_BIT of each that the values of -m name, or to that of the default. */
gboolean pl_cli_parse_metrics(char *const *lists, gboolean is_simulated, guint32 *metrics, GError **error);
