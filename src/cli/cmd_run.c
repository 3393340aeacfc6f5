#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/laws.h"
#include "cli/recording.h"
#include "profile/profile.h"

static char *laws_path;

static const GOptionEntry options[] = {
    { "laws", 0, 0, G_OPTION_ARG_FILENAME, &laws_path, "Also write the laws to a law file", "FILE.laws" },
    { 0 },
};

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
    g_autoptr(GPtrArray) laws =
        all->len ? pl_cli_print_laws(stderr, all, NULL, laws_path != NULL, &error) : NULL;
    gboolean saved = laws && laws_path && pl_cli_save_laws(laws_path, laws, all, &error);
    if (error)
        pl_cli_fail(error);
    return laws_path && !saved && status == 0 ? PL_STATUS_FAILED : status;
}

const PlCommand pl_cmd_run = {
    .name = "run",
    .summary = "Run a program, then print the laws of its functions",
    .operands = "-- COMMAND...",
    .options = pl_recording_options,
    .more_options = pl_law_options,
    .last_options = options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
