/* The executable behind `perflaw instrument`, which has checked the options. It is started as
 *
 *     perflaw-instrument loops|functions PATTERN... -- COMPILER ARGUMENT... */
#include "capture/instrument/instrument.h"
#include "capture/record/options.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128 };

static GString *warnings;
static volatile sig_atomic_t interruption;

/* They wait, as a source that does not compile needs only the compiler's own words. */
static void warn(const char *text)
{
    g_string_append_printf(warnings, "perflaw: %s\n", text);
}

/* The compiler gets a signal to the group too. We outlive it, to remove the copies. */
static void note_interruption(int number)
{
    interruption = number;
}

static void handle_interruptions(void (*handler)(int))
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (signal(numbers[i], handler) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

static int run_as_it_is(char **command)
{
    g_autoptr(GError) error = NULL;
    int status;
    if (!warnings->len)
        execvp(*command, command);
    if (!g_spawn_sync(NULL, command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN,
                      NULL, NULL, NULL, NULL, &status, &error)) {
        fprintf(stderr, "perflaw: %s\n", error->message);
        g_autofree char *found = g_find_program_in_path(*command);
        return !found && !g_file_test(*command, G_FILE_TEST_EXISTS) ? PL_STATUS_NOT_FOUND
                                                                    : PL_STATUS_CANNOT_RUN;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    int dashes = 2;
    while (dashes < argc && !g_str_equal(argv[dashes], "--"))
        dashes++;
    if (dashes + 1 >= argc) {
        fputs("perflaw: this is a part of `perflaw instrument`; run that\n", stderr);
        return PL_STATUS_FAILED;
    }
    argv[dashes] = NULL;
    char **command = argv + dashes + 1;
    warnings = g_string_new(NULL);
    PlInstrumentOptions options = { .patterns = (const char *const *)argv + 2,
                                    .marks_loops = g_str_equal(argv[1], "loops"),
                                    .wants_colour = g_log_writer_supports_color(STDERR_FILENO) &&
                                                    !g_getenv("NO_COLOR") &&
                                                    g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                                    .warn = warn };
    g_autoptr(GError) error = NULL;
    handle_interruptions(note_interruption);
    g_autofree char *diagnostics = pl_instrument(&options, command, &error);
    handle_interruptions(SIG_DFL);
    if (interruption)
        raise(interruption);
    if (error)
        g_string_printf(warnings, "perflaw: %s\n", error->message);
    int status = diagnostics ? 0 : run_as_it_is(command);
    if (status == 0)
        fprintf(stderr, "%s%s", diagnostics ? diagnostics : "", warnings->str);
    return status;
}
