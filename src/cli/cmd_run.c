#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/inputs.h"
#include "cli/laws.h"
#include "cli/recording.h"
#include "cli/totals.h"

static char *laws_path;

static const GOptionEntry options[] = {
    { "laws", 0, 0, G_OPTION_ARG_FILENAME, &laws_path, "Also write the laws to a law file", "FILE.laws" },
    { 0 },
};

static enum { UNREPORTED, REPORTED, UNREADABLE, UNSAVED } outcome;

static void report(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PlLedger) ledger = pl_ledger_new();
    g_autoptr(GPtrArray) all = pl_cli_load_inputs((char *[]){ (char *)path, NULL }, NULL, ledger, &error);
    if (!all || !pl_cli_keep_functions(all, NULL, &error)) {
        pl_cli_fail(error);
        outcome = UNREADABLE;
        return;
    }
    /* If nothing was called or sampled, the recorder has said why. */
    g_autoptr(GPtrArray) laws = all->len || ledger->ns
                                    ? pl_cli_print_laws(stderr, all, ledger, NULL, laws_path != NULL, &error)
                                    : NULL;
    g_autoptr(GPtrArray) totals =
        laws && laws_path ? pl_cli_load_totals((char *[]){ (char *)path, NULL }, NULL, TRUE, &error) : NULL;
    gboolean saved = totals && pl_cli_save_laws(laws_path, laws, all, totals, &error);
    if (error)
        pl_cli_fail(error);
    outcome = laws_path && !saved ? UNSAVED : REPORTED;
}

static int run(char **operands, char **program)
{
    const char *path;
    int status;
    pl_cli_on_early_profile(report);
    if (!pl_cli_record_as_told(operands, program, &path, &status))
        return status;
    if (outcome == UNREPORTED)
        report(path);
    return outcome == UNREADABLE || (outcome == UNSAVED && status == 0) ? PL_STATUS_FAILED : status;
}

const PlCommand pl_cmd_run = {
    .name = "run",
    .summary = "Run a program, then say what is slow and how it grows",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .description =
        "Runs PROGRAM, records the calls of its functions in a profile, and prints on standard error which "
        "of them hold the time and how that grows with the size of the job. With `-f`, it prints the laws of "
        "the functions named. A law says how the cost of a call depends on its arguments and on the "
        "state that they lead to. This is `perflaw record`, then `perflaw infer`.\n"
        "With `-p` in place of PROGRAM, it attaches to a running process until `--for` is up or Ctrl-C is "
        "pressed, and leaves that running. This takes the rights of a debugger.\n"
        "PROGRAM must be linked dynamically with glibc, except under `--simulate`. Record the optimised "
        "build that you ship, "
        "compiled with `-g`; it needs no other rebuild, and no root. Threads and child processes "
        "are followed, and the functions of a PHP script are recorded like native ones.",
    .examples = "# What is slow, and will it get worse?\n"
                "perflaw run -- ./program\n"
                "# The same, measured over a range of sizes\n"
                "perflaw run --each n=1k..64k -- ./program {n}\n"
                "# The time and the allocations of one function\n"
                "perflaw run -f parse -m time,alloc -- ./program input.txt\n"
                "# Half a minute of a server that is running already\n"
                "perflaw run -p 4711 --for 30s\n"
                "# Exact counts, and the size of inputs that no argument gives\n"
                "perflaw run --simulate -- ./program\n"
                "# Keep the laws, to check later versions against\n"
                "perflaw run -f 'parse_*' --laws parse.laws -- ./program",
    .statuses = PL_RECORDING_STATUSES,
    .options = pl_recording_options,
    .more_options = pl_law_options,
    .last_options = options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
