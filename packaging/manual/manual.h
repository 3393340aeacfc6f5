/* manual.h: the manual pages and shell completions, made at build time from the tables that the commands
 * parse their options by. The caller frees each text. */
#pragma once

#include "cli/commands.h"

/** The entry of @command in the list of perflaw(1), and its own page. Both are roff. */
char *pl_man_entry(const PlCommand *command);
char *pl_man_page(const PlCommand *command);

/** What the completion scripts know of @command. */
char *pl_bash_case(const PlCommand *command);
char *pl_zsh_entry(const PlCommand *command);
char *pl_zsh_case(const PlCommand *command);

/** All the GOptionEntry of @command, with the --help that GLib adds. */
GPtrArray *pl_options_of(const PlCommand *command);

/** The words that the value of @option may be, or NULL if perflaw knows of none. */
char *pl_option_words(const GOptionEntry *option, const char *separator);

static inline gboolean pl_option_repeats(const GOptionEntry *option)
{
    return option->arg == G_OPTION_ARG_STRING_ARRAY || option->arg == G_OPTION_ARG_FILENAME_ARRAY;
}
