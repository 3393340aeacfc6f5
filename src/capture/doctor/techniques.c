#include "capture/doctor/techniques.h"

#include "capture/doctor/examined_file.h"

#define RARELY "--every 1000000000"

const PlTechnique pl_techniques[PL_TECHNIQUE_COUNT] = {
    {
        .key = "patching",
        .title = "Patching",
        .kind = "run-time instrumentation",
        .gives = "exact counts and callers; each call's cost, with its arguments and the fields behind them",
        .needs = "a dynamically linked x86-64 program; debug information, to name the features",
        .usage = "perflaw run -f FUNCTION -- PROGRAM",
        .trials = {
            { "counted", "a call that is only counted", "-f trial_function " RARELY, "calls", "calls", "ns" },
            { "measured", "a call that is measured", "-f trial_function --every 1", "calls", "calls", "ns" },
        },
        .examine = pl_examine_patching,
    },
    {
        .key = "regions",
        .title = "Regions",
        .kind = "manual instrumentation",
        .gives = "the cost of any stretch of code, even across threads, with features that you compute",
        .needs = "marks from perflaw.h in the source, and a rebuild",
        .usage = "perflaw run -f REGION -- PROGRAM",
        .trials = {
            { "unrecorded", "a region when not recording", NULL, "regions", "nothing", "ns" },
            { "counted", "a region that is only counted", "-f region " RARELY, "regions", "nothing", "ns" },
            { "measured", "a region that is measured", "-f region --every 1", "regions", "nothing", "ns" },
        },
        .examine = pl_examine_regions,
    },
    {
        .key = "blocks",
        .title = "Block counts",
        .kind = "compiler-assisted instrumentation",
        .gives = "the basic blocks that each call runs: a cost without noise, for checks on shared machines",
        .needs = "a rebuild with `pkg-config --cflags --libs perflaw-blocks`",
        .usage = "perflaw run -m blocks -f FUNCTION -- PROGRAM",
        .trials = {
            { "unrecorded", "a block when not recording", NULL, "blocks", "nothing", "ns" },
            { "counted", "a block that is counted", "-f main -m blocks", "blocks", "nothing", "ns" },
        },
        .examine = pl_examine_blocks,
    },
    {
        .key = "php",
        .title = "PHP",
        .kind = "interpreter instrumentation",
        .gives = "counts, callers and costs of PHP functions, with their arguments, lengths and properties",
        .needs = "perflaw built with the php-dev of the PHP that runs",
        .usage = "perflaw run -f CLASS::METHOD -- php SCRIPT",
        .trials = {
            { "unselected", "a call that is not selected", "-f trial_batch", PL_PHP_WORKLOAD, PL_PHP_WORKLOAD, "ns" },
            { "counted", "a call that is only counted", "-f trial_function " RARELY, PL_PHP_WORKLOAD, PL_PHP_WORKLOAD, "ns" },
            { "measured", "a call that is measured", "-f trial_function --every 1", PL_PHP_WORKLOAD, PL_PHP_WORKLOAD, "ns" },
        },
        .examine = pl_examine_interpreter,
    },
    {
        .key = "sampling",
        .title = "Sampling",
        .kind = "statistical",
        .gives = "where CPU time goes, by stack, in inlined and unpatchable code too; no counts and no laws",
        .needs = "kernel.perf_event_paranoid at 2 or less",
        .usage = "perflaw record --sample -- PROGRAM; perflaw graph",
        .trials = { { "sampled", "of the program's time", "-f main --sample", "interrupts", "interrupts", "%" } },
        .examine = pl_examine_sampling,
    },
    {
        .key = "counters",
        .title = "Hardware counters",
        .kind = "event counting",
        .gives = "instructions and cycles for each patched call, region or PHP call; steadier than time",
        .needs = "counters that the machine exposes, and kernel.perf_event_paranoid at 2 or less",
        .usage = "perflaw run -m instructions,cycles -f FUNCTION -- PROGRAM",
        .trials = {
            { "measured", "a call that is measured", "-f trial_function --every 1 -m instructions", "calls", "calls", "ns" },
        },
        .examine = pl_examine_counters,
    },
};
