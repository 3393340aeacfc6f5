/* sweeping.h: `--each`. Hands the recorder one command after another, and keeps the user informed. */
#pragma once

#include "capture/record/options.h"

#define PL_EACH_OPTION(each)                                                                                 \
    {                                                                                                        \
        "each", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, each,                                                     \
            "Run with {NAME} replaced by each of a list (1,2,8), a range (1k..64k, 1k..) or a glob of "      \
            "files",                                                                                         \
            "NAME=VALUES"                                                                                    \
    }

typedef struct {
    char **each;        /**< The values of --each, or NULL. */
    const char *budget; /**< That of --for, or NULL. */
    /** If it is empty, it gets the commands that succeed. Otherwise they are run again, by this program. May
     * be NULL. */
    GPtrArray *script;
} PlSweepRequest;

GPtrArray *pl_sweep_script_new(void);

/** As pl_record(), but for the sweep of the command that @request asks for, if any. */
gboolean pl_cli_record_sweep(PlRecordOptions options, PlSweepRequest request, int *status, GError **error);
