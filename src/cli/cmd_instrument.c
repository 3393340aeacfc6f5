#include "capture/record/installed.h"
#include "capture/record/options.h"
#include "cli/commands.h"

#include <errno.h>
#include <unistd.h>

static char **patterns;
static gboolean marks_loops;

static const GOptionEntry options[] = {
    { "function", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns,
      "Mark these functions: a name or a glob (default: all outside system headers)", "PATTERN" },
    { "loops", 0, 0, G_OPTION_ARG_NONE, &marks_loops, "Also mark their outer loops, and count the turns",
      NULL },
    { 0 },
};

static int run(char **operands, char **command)
{
    if (!command || !*command || *operands) {
        pl_cli_say(
            "name the compiler's command after --, as in `perflaw instrument -f parse -- cc -O2 main.c`");
        return PL_STATUS_FAILED;
    }
    g_autofree char *path = pl_installed_file("perflaw-instrument", NULL);
    if (!path) {
        pl_cli_say("this perflaw was built without libclang; install libclang-dev, and build it again");
        return PL_STATUS_FAILED;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, path, marks_loops ? "loops" : "functions", patterns ? NULL : "*", NULL);
    for (char **pattern = patterns; pattern && *pattern; pattern++) {
        if (!**pattern || **pattern == '@' || !g_utf8_validate(*pattern, -1, NULL)) {
            pl_cli_say("-f needs a function's name or a glob, such as 'parse_*'");
            return PL_STATUS_FAILED;
        }
        g_strv_builder_add(builder, *pattern);
    }
    g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    execv(path, words);
    pl_cli_say("cannot run %s: %s", path, g_strerror(errno));
    return PL_STATUS_FAILED;
}

const PlCommand pl_cmd_instrument = {
    .name = "instrument",
    .summary = "Compile with regions in the source, for inlined functions and loops",
    .operands = "-- COMPILER ARGUMENT...",
    .description =
        "Runs a gcc or clang command on temporary copies of its C and C++ files, in which each function that "
        "matches is a region of `perflaw.h`, with features from its parameters. `perflaw run` then sees all "
        "its calls, "
        "inlined or not. The files themselves never change, and diagnostics, debug information and "
        "dependency "
        "files refer to them. Commands that compile nothing that matches run as they are.\n"
        "With `--loops`, each outer loop of such a function is a region too, called FUNCTION:LINE. Its "
        "metric "
        "`loop_turns` is the exact number of times that it and its inner loops went round.\n"
        "What cannot be marked safely, such as a `constexpr` function, is left alone and named on standard "
        "error.",
    .examples = "# One file\n"
                "perflaw instrument -f checksum --loops -- cc -O2 -g main.c -o main\n"
                "# A build by make\n"
                "make CC=\"perflaw instrument -f 'parse_*' -- cc\"\n"
                "# A build by CMake\n"
                "cmake -B build -DCMAKE_CXX_COMPILER_LAUNCHER='perflaw;instrument;-f;parse_*;--'",
    .statuses = "N The compiler's own status.\n"
                "125 perflaw failed.\n"
                "126 The compiler could not be run.\n"
                "127 The compiler was not found.",
    .options = options,
    .usage_status = PL_STATUS_FAILED,
    .run = run,
};
