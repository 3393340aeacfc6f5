#include "base/text.h"
#include "cli/commands.h"
#include "cli/contracts.h"
#include "cli/laws.h"
#include "cli/recording.h"
#include "cli/shown_names.h"
#include "present/terminal/graph.h"

enum { SAMPLED_TOP = 10 };

static char *laws_path;

static const GOptionEntry options[] = {
    { "laws", 0, 0, G_OPTION_ARG_FILENAME, &laws_path, "Also write the laws to a law file", "FILE.laws" },
    { 0 },
};

/* With no call there is no law, but the samples still say where the time went. */
static void print_samples(const char *path, GError **error)
{
    g_autoptr(PlProfile) profile = pl_profile_open(path, error);
    g_autoptr(PlStacks) samples = profile ? pl_stacks_load(profile, error) : NULL;
    if (!samples || !samples->are_of_whole_program || !pl_stacks_picture_the_run(samples))
        return;
    g_autoptr(PlGraph) graph = pl_graph_of_samples(samples);
    g_auto(PlGraphChoice) choice = pl_graph_choose(graph, NULL, SAMPLED_TOP);
    GString *text = g_string_new(NULL);
    pl_graph_flat_text(text, graph, choice.flat);
    g_autofree char *printable = pl_printable(g_string_free(text, FALSE));
    pl_cli_print_text(stderr, printable);
}

static int run(char **operands, char **program)
{
    const char *path;
    int status;
    if (!pl_cli_record_as_told(operands, program, &path, &status))
        return status;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) all = pl_graph_load_calls(path, &error);
    if (!all) {
        pl_cli_fail(error);
        return PL_STATUS_FAILED;
    }
    pl_cli_note_profile_at(path);
    /* If nothing was called, the recorder has said why. */
    if (!all->len)
        print_samples(path, &error);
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
    .operands = "-- PROGRAM [ARGUMENT...]",
    .description = "Runs PROGRAM, records the calls of its functions in a profile, and prints their laws on "
                   "standard error. A law says how the cost of a call depends on its arguments and on the "
                   "state that they lead to. This is `perflaw record`, then `perflaw infer`.\n"
                   "PROGRAM must be linked dynamically with glibc. Record the optimised build that you ship, "
                   "compiled with `-g`; it needs no other rebuild, and no root. Threads and child processes "
                   "are followed, and the functions of a PHP script are recorded like native ones.",
    .examples = "# The laws of a program's costliest functions\n"
                "perflaw run -- ./program\n"
                "# The time and the allocations of one function\n"
                "perflaw run -f parse -m time,alloc -- ./program input.txt\n"
                "# Keep the laws, to check later versions against\n"
                "perflaw run -f 'parse_*' --laws parse.laws -- ./program",
    .statuses = PL_RECORDING_STATUSES,
    .options = pl_recording_options,
    .more_options = pl_law_options,
    .last_options = options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
