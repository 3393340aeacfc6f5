#include "manual.h"

#include <string.h>

static gboolean takes_list(const GOptionEntry *option)
{
    return g_str_has_suffix(option->arg_description, ",...");
}

static gboolean takes_program(const PlCommand *command)
{
    return strstr(command->operands, "-- ") != NULL;
}

static gboolean takes_only_program(const PlCommand *command)
{
    return g_str_has_prefix(command->operands, "-- ");
}

/* As perflaw.bash reads it. */
static char *bash_value(const GOptionEntry *option)
{
    g_autofree char *words = pl_option_words(option, " ");
    if (words)
        return g_strconcat(takes_list(option) ? "list " : "word ", words, NULL);
    return g_strdup(!option->arg_description               ? "none"
                    : option->arg == G_OPTION_ARG_FILENAME ? "file"
                                                           : "text");
}

char *pl_bash_case(const PlCommand *command)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "    %s)\n        operands=%s options=(\n", command->name,
                    takes_only_program(command) ? "'word --'" : "file");
    g_autoptr(GPtrArray) options = pl_options_of(command);
    for (guint i = 0; i < options->len; i++) {
        const GOptionEntry *option = options->pdata[i];
        g_autofree char *value = bash_value(option);
        g_string_append_printf(text, "            [--%s]='%s'\n", option->long_name, value);
        if (option->short_name)
            g_string_append_printf(text, "            [-%c]='%s'\n", option->short_name, value);
    }
    if (takes_program(command))
        g_string_append(text, "            [--]=none\n");
    g_string_append(text, "        ) ;;\n");
    return g_string_free(text, FALSE);
}

char *pl_zsh_entry(const PlCommand *command)
{
    g_autofree char *entry = g_strconcat(command->name, ":", command->summary, NULL);
    g_autofree char *quoted = g_shell_quote(entry);
    return g_strdup_printf("    %s\n", quoted);
}

/* What follows an option's name in a specification for _arguments, quoted. */
static char *zsh_meaning(const GOptionEntry *option)
{
    g_autoptr(GString) meaning = g_string_new(option->description);
    g_string_replace(meaning, "]", "\\]", 0);
    g_string_append_c(g_string_prepend_c(meaning, '['), ']');
    if (option->arg_description)
        g_string_append_printf(meaning, ":%s:", option->arg_description);
    g_autofree char *words = pl_option_words(option, " ");
    if (words)
        g_string_append_printf(meaning, takes_list(option) ? "_sequence compadd - %s" : "(%s)", words);
    else if (option->arg_description)
        g_string_append(meaning, option->arg == G_OPTION_ARG_FILENAME ? "_files" : " ");
    return g_shell_quote(meaning->str);
}

char *pl_zsh_case(const PlCommand *command)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s)\n    _arguments \\\n", command->name);
    g_autoptr(GPtrArray) options = pl_options_of(command);
    for (guint i = 0; i < options->len; i++) {
        const GOptionEntry *option = options->pdata[i];
        g_autofree char *meaning = zsh_meaning(option);
        const char *again = pl_option_repeats(option) ? "\\*" : "",
                   *value = option->arg_description ? "=" : "";
        if (option->short_name)
            g_string_append_printf(text, "        %s{-%c,--%s%s}%s \\\n", again, option->short_name,
                                   option->long_name, value, meaning);
        else
            g_string_append_printf(text, "        %s--%s%s%s \\\n", again, option->long_name, value, meaning);
    }
    g_string_append_printf(text, "        '*:%s' ;;\n",
                           takes_only_program(command) ? "start of the program:(--)" : "file:_files");
    return g_string_free(text, FALSE);
}
