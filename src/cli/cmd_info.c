#include "cli/commands.h"
#include "cli/shown_names.h"
#include "cli/sources.h"
#include "present/terminal/profile_info.h"

static gboolean as_json;

static const GOptionEntry options[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL },
    { 0 },
};

static int run(char **operands, char **program)
{
    const char *path = pl_cli_profile_operand(operands, program);
    if (!path)
        return PL_EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    pl_cli_want_from_fleets((PlMergeOptions){ .counts_only = TRUE });
    g_autoptr(PlProfile) profile = pl_cli_open_profile(path, &error);
    if (!profile)
        return pl_cli_fail(error);
    pl_cli_note_profile(profile);
    json_auto_t *json = as_json ? pl_profile_info_json(profile) : NULL;
    g_autofree char *text =
        as_json ? json_dumps(json, JSON_INDENT(2)) : pl_cli_shortened(pl_profile_info_text(profile));
    /* A slow reader of our output must not hold up a recorder. */
    g_clear_pointer(&profile, pl_profile_free);
    printf("%s%s", text, as_json ? "\n" : "");
    return PL_EXIT_OK;
}

const PlCommand pl_cmd_info = {
    .name = "info",
    .summary = "Show what a profile holds, and what was lost or skipped",
    .operands = "[PROFILE | URL]",
    .description = "Shows the command that was recorded, each program that it ran, the calls counted and "
                   "stored for each function, and "
                   "all that was lost or could not be probed, with the reason. Look here when a function has "
                   "no law. PROFILE is calls.perflaw by default, and may be read while it is being "
                   "recorded.\n" PL_URL_DESCRIPTION,
    .examples = "# The last recording in this folder\n"
                "perflaw info\n"
                "# Another, for a script\n"
                "perflaw info --json old.perflaw",
    .options = options,
    .run = run,
};
