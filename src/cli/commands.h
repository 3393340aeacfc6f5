/* commands.h: each command is defined in its own cmd_NAME.c. Dispatch and --help read this list. */
#pragma once

#include "cli/cli.h"

/* clang-format off */
#define PL_COMMANDS(X) \
    X(run) \
    X(record) \
    X(list) \
    X(info) \
    X(infer) \
    X(check) \
    X(diff) \
    X(predict) \
    X(report) \
    X(explain) \
    X(graph) \
    X(export) \
    X(push) \
    X(instrument) \
    X(doctor) \
    /* end */
/* clang-format on */

#define PL_DECLARE_COMMAND(name) extern const PlCommand pl_cmd_##name;
PL_COMMANDS(PL_DECLARE_COMMAND)
