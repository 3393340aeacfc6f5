#include "capture/doctor/techniques.h"

#include "capture/x86_64/elf_codes.h"

#define RARELY "--every 1000000000"

static const PlTechnique of_compiled_code[] = {
    {
        .key = "patching",
        .title = "Patching",
        .kind = "run-time instrumentation",
        .gives = "exact counts and callers; each call's cost, with its arguments and the fields behind them",
        .needs = "a dynamically linked " PL_PROCESSOR_NAME " program; debug information, to name the features",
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
        .key = "source",
        .title = "Source instrumentation",
        .kind = "automatic instrumentation",
        .gives = "the calls of inlined functions, templates and lambdas, and the turns of loops, at the cost of regions",
        .needs = "libclang, and a rebuild of C or C++ with gcc or clang",
        .usage = "perflaw instrument -f FUNCTION -- cc ARGUMENT...",
        .part = "perflaw-instrument",
        .build_package = "libclang-dev",
        .examine = pl_examine_source,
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
        .key = "simulation",
        .title = "Simulation",
        .kind = "binary translation",
        .gives = "exact instructions, and the size of each call's input; choose it for checks with no noise and no rebuild, "
                 "for static, stripped and Go programs, and where no argument gives a size",
        .needs = "Valgrind, and 10 to 20 times the time; it does not see the kernel or waiting, and cannot run AVX-512",
        .usage = "perflaw run --simulate -- PROGRAM",
        .trials = { { "simulated", "a call with its turn of a loop", "--simulate", "calls", "nothing", "ns" } },
        .examine = pl_examine_simulation,
    },
};

static const PlTechnique of_the_kernel[] = {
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
        .gives = "instructions and cycles for each patched call, region or interpreted call; steadier than time",
        .needs = "counters that the machine exposes, and kernel.perf_event_paranoid at 2 or less",
        .usage = "perflaw run -m instructions,cycles -f FUNCTION -- PROGRAM",
        .trials = {
            { "measured", "a call that is measured", "-f trial_function --every 1 -m instructions", "calls", "calls", "ns" },
        },
        .examine = pl_examine_counters,
    },
};

/* Interned, since a technique's other texts are literals. */
static const char *lasting(char *text)
{
    g_autofree char *owned = text;
    return g_intern_string(owned);
}

static PlTechnique of_interpreter(const PlLanguage *language)
{
    const PlInterpreter *interpreter = language->interpreter;
    return (PlTechnique){
        .key = interpreter->key,
        .title = language->name,
        .kind = "interpreter instrumentation",
        .gives = lasting(g_strdup_printf("counts, callers and costs of %s functions, with their %s", language->name, interpreter->features)),
        .needs = interpreter->needs,
        .usage = lasting(g_strdup_printf("perflaw run -f %s -- %s SCRIPT", interpreter->example, interpreter->command)),
        .trials = {
            { "unselected", "a call that is not selected", "-f trial_batch", NULL, NULL, "ns" },
            { "counted", "a call that is only counted", "-f trial_function " RARELY, NULL, NULL, "ns" },
            { "measured", "a call that is measured", "-f trial_function --every 1", NULL, NULL, "ns" },
        },
        .language = language,
    };
}

GArray *pl_techniques_list(void)
{
    GArray *techniques = g_array_new(FALSE, FALSE, sizeof(PlTechnique));
    g_array_append_vals(techniques, of_compiled_code, G_N_ELEMENTS(of_compiled_code));
    PL_EACH_LANGUAGE (language) {
        if (language->interpreter) {
            PlTechnique technique = of_interpreter(language);
            g_array_append_val(techniques, technique);
        }
    }
    return g_array_append_vals(techniques, of_the_kernel, G_N_ELEMENTS(of_the_kernel));
}

PlSuitability pl_technique_examine(const PlTechnique *technique, const PlExaminedFile *examined)
{
    return technique->language ? pl_examine_interpreter(examined, technique->language)
                               : technique->examine(examined);
}
