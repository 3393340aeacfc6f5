#include "base/suggest.h"
#include "cli/commands.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

#define COMMAND_ADDRESS(name) &pl_cmd_##name,
static const PlCommand *const commands[] = { PL_COMMANDS(COMMAND_ADDRESS) NULL };

static void print_usage(FILE *out)
{
    fputs("perflaw says what a function's cost depends on.\n\n"
          "Usage: perflaw COMMAND [OPTION...]\n\n",
          out);
    for (const PlCommand *const *command = commands; *command; command++)
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\nStart with:  perflaw run -f FUNCTION -- PROGRAM [ARGUMENT...]\n"
          "`perflaw COMMAND --help` lists a command's options.\n",
          out);
}

static gboolean takes_value(const GOptionEntry *entries, char letter)
{
    for (; entries && entries->long_name; entries++) {
        if (entries->short_name == letter)
            return entries->arg != G_OPTION_ARG_NONE;
    }
    return FALSE;
}

/* GLib would read -fhash as four options, one of which asks for help. */
static GStrv with_values_apart(const PlCommand *command, char **words)
{
    g_autoptr(GStrvBuilder) apart = g_strv_builder_new();
    for (; *words; words++) {
        const char *word = *words;
        if (word[0] == '-' && word[1] && word[2] &&
            (takes_value(command->options, word[1]) || takes_value(command->more_options, word[1]) ||
             takes_value(command->last_options, word[1])))
            g_strv_builder_add_many(apart, (char[]){ '-', word[1], '\0' }, word + 2, NULL);
        else
            g_strv_builder_add(apart, word);
    }
    return g_strv_builder_end(apart);
}

static int run_command(const PlCommand *command, char **words)
{
    char **program = NULL;
    for (char **word = words; *word && !program; word++) {
        if (g_str_equal(*word, "--")) {
            *word = NULL;
            program = word + 1;
        }
    }

    g_autofree char *name = g_strconcat("perflaw ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_auto(GStrv) example_lines = g_strsplit(command->examples, "\n", -1);
    g_autofree char *examples = g_strjoinv("\n  ", example_lines);
    g_autofree char *ending =
        g_strdup_printf("Examples:\n  %s\n\n`man perflaw-%s` says more.", examples, command->name);
    g_option_context_set_description(context, ending);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    if (command->more_options)
        g_option_context_add_main_entries(context, command->more_options, NULL);
    if (command->last_options)
        g_option_context_add_main_entries(context, command->last_options, NULL);

    g_auto(GStrv) rest = with_values_apart(command, words);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &rest, &error)) {
        pl_cli_say("%s; see `%s --help`", error->message, name);
        return command->usage_status ? command->usage_status : PL_EXIT_FAILED;
    }
    return command->run(rest + 1, program);
}

static int dispatch(char **words)
{
    const char *name = words[0];
    if (!name || g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help")) {
        print_usage(name ? stdout : stderr);
        return name ? PL_EXIT_OK : PL_EXIT_FAILED;
    }
    if (g_str_equal(name, "--version")) {
        puts("perflaw " PERFLAW_VERSION);
        return PL_EXIT_OK;
    }

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const PlCommand *const *command = commands; *command; command++) {
        if (g_str_equal(name, (*command)->name))
            return run_command(*command, words);
        g_ptr_array_add(names, (char *)(*command)->name);
    }
    g_autofree char *near = pl_suggest(name, names, 1);
    if (near)
        pl_cli_say("no command is called '%s'; did you mean '%s'?", name, near);
    else
        pl_cli_say("no command is called '%s'; `perflaw --help` lists them", name);
    return PL_EXIT_FAILED;
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers are read and written the same way everywhere. */
    setlocale(LC_CTYPE, "C.UTF-8");
    int status = dispatch(argv + MIN(argc, 1));
    pl_cli_progress_end();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        pl_cli_say("cannot write to standard output: %s", g_strerror(errno));
        return PL_EXIT_FAILED;
    }
    return status;
}
