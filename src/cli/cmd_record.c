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
    .operands = "-- PROGRAM [ARGUMENT...]",
    .description = "Runs PROGRAM and writes a profile, which the other commands read. Every call is counted, "
                   "a share of them is measured, and a weighted sample of those is stored with its features: "
                   "the arguments, and the state that they lead to. The recording follows threads, fork, "
                   "exec and dlopen, and ends when PROGRAM and all its descendants have ended.\n"
                   "PROGRAM must be linked dynamically with glibc, except under `--simulate`, and should be "
                   "built with `-O2 -g`. Calls "
                   "that the compiler inlined are not seen. A profile holds numbers, lengths, names from the "
                   "debug information and the command line, but never the contents of the program's strings.",
    .examples = "# A whole program, with a statistical profile of the same run\n"
                "perflaw record --sample -- ./server\n"
                "# A function of the C library\n"
                "perflaw record -f qsort@libc -o sort.perflaw -- ./program\n"
                "# Every call, however much that slows the program\n"
                "perflaw record -f lookup --every 1 --keep all -- ./program",
    .statuses = PL_RECORDING_STATUSES,
    .options = pl_recording_options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
