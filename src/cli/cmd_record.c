#include "base/error.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/interval_pushing.h"
#include "cli/recording.h"

/* By default, a day of minutes is kept, and the hour before it to compare with. */
enum {
    DEFAULT_PROFILES = 1500,
    MOST_PROFILES = 1000000,
    LEAST_INTERVAL_S = 1,
    MOST_INTERVAL_S = 365 * 86400
};

static char *interval, *most_profiles;

static const GOptionEntry rotation_options[] = {
    { "rotate", 0, 0, G_OPTION_ARG_STRING, &interval, "Close a profile this often, and name it by its time",
      "TIME" },
    { "max-profiles", 0, 0, G_OPTION_ARG_STRING, &most_profiles,
      "With --rotate, keep only the latest N profiles (default: 1500)", "N|all" },
    { 0 },
};

static gboolean parse_rotation(PlRotationOptions *rotation, GError **error)
{
    if (!interval)
        return !most_profiles ||
               pl_fail(error, "--max-profiles goes with --rotate; add that, or leave it out");
    double seconds = pl_typed_duration(interval) / 1e9;
    if (!(seconds >= LEAST_INTERVAL_S && seconds <= MOST_INTERVAL_S))
        return pl_fail(error, "--rotate takes a time from 1s to 365d, such as 30s, 1m or 6h, not '%s'",
                       interval);
    guint64 most = DEFAULT_PROFILES;
    if (most_profiles && g_ascii_strcasecmp(most_profiles, "all") == 0)
        most = G_MAXUINT;
    else if (most_profiles && !g_ascii_string_to_unsigned(most_profiles, 10, 1, MOST_PROFILES, &most, NULL))
        return pl_fail(error, "--max-profiles takes 'all' or a number from 1 to %d, not '%s'", MOST_PROFILES,
                       most_profiles);
    *rotation =
        (PlRotationOptions){ .interval_us = (gint64)(seconds * G_USEC_PER_SEC), .most_profiles = most };
    pl_cli_set_rotation(rotation);
    return TRUE;
}

static int run(char **operands, char **program)
{
    static PlRotationOptions rotation;
    g_autoptr(GError) error = NULL;
    if (!parse_rotation(&rotation, &error) || !pl_cli_begin_pushing(&rotation, &error)) {
        pl_cli_fail(error);
        return PL_STATUS_FAILED;
    }
    const char *path;
    int status;
    pl_cli_record_as_told(operands, program, &path, &status);
    pl_cli_end_pushing();
    return status;
}

const PlCommand pl_cmd_record = {
    .name = "record",
    .summary = "Run a program and record its calls in a profile",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .description =
        "Runs PROGRAM and writes a profile, which the other commands read. Every call is counted, "
        "a share of them is measured, and a weighted sample of those is stored with its features: "
        "the arguments, and the state that they lead to. The recording follows threads, fork, "
        "exec and dlopen, and ends when PROGRAM and all its descendants have ended.\n"
        "PROGRAM must be linked dynamically with glibc, except under `--simulate`, and should be "
        "built with `-O2 -g`. Calls "
        "that the compiler inlined are not seen. A profile holds numbers, lengths, names from the "
        "debug information and the command line, but never the contents of the program's strings.\n"
        "With `-p` in place of PROGRAM, it attaches to a running process until `--for` is up or Ctrl-C is "
        "pressed, and leaves that running.\n"
        "With `--rotate`, the profile is closed at each interval, and renamed by the time that it "
        "began, in UTC: `calls-20250131T235900Z.perflaw`. Together these hold the counts of one "
        "recording. An interval that cannot be written is lost, and the program runs on. With `--push`, each "
        "goes to ClickHouse as by `perflaw push`, and stays on disk until the engine has it.",
    .examples = "# A whole program, with a statistical profile of the same run\n"
                "perflaw record --sample -- ./server\n"
                "# A function of the C library\n"
                "perflaw record -f qsort@libc -o sort.perflaw -- ./program\n"
                "# A process that is running already\n"
                "perflaw record -p 4711 --for 30s\n"
                "# A profile for each minute of the last hour\n"
                "perflaw record -f handle --rotate 1m --max-profiles 60 -- ./server\n"
                "# Every call, however much that slows the program\n"
                "perflaw record -f lookup --every 1 --keep all -- ./program",
    .statuses = PL_RECORDING_STATUSES,
    .options = pl_recording_options,
    .more_options = rotation_options,
    .last_options = pl_interval_push_options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
