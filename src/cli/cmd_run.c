#include "cli/commands.h"
#include "cli/laws.h"
#include "cli/recording.h"
#include "profile/profile.h"

static int run(char **operands, char **program)
{
    const char *path;
    int status;
    if (!pl_cli_record_as_told(operands, program, &path, &status))
        return status;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) all = pl_profile_load_calls(path, &error);
    if (!all) {
        pl_cli_fail(error);
        return PL_STATUS_FAILED;
    }
    /* If nothing was called, the recorder has said why. */
    g_autoptr(GPtrArray) laws = all->len ? pl_cli_print_laws(stderr, all, NULL, FALSE, &error) : NULL;
    if (error)
        pl_cli_fail(error);
    return status;
}

const PlCommand pl_cmd_run = {
    .name = "run",
    .summary = "Run a program, then print the laws of its functions",
    .operands = "-- COMMAND...",
    .options = pl_recording_options,
    .more_options = pl_law_options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
