#include "cli/commands.h"
#include "cli/recording.h"

static int run(char **operands, char **program)
{
    const char *path;
    int status;
    pl_cli_record_as_told(operands, program, &path, &status);
    return status;
}

const PlCommand pl_cmd_record = {
    .name = "record",
    .summary = "Run a program and record its calls in a profile",
    .operands = "-- COMMAND...",
    .options = pl_recording_options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
