/* Usage: perflaw-manual TEMPLATES SHARE. Writes the manual pages and completions into the folder SHARE. */
#include "manual.h"

#include <stdlib.h>

#define COMMAND_ADDRESS(name) &pl_cmd_##name,
static const PlCommand *const commands[] = { PL_COMMANDS(COMMAND_ADDRESS) NULL };

static void stop_on(const GError *error)
{
    if (error)
        exit(pl_cli_fail(error));
}

static GString *load(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    GError *error = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    stop_on(error);
    return g_string_new(text);
}

static void save(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GError *error = NULL;
    g_file_set_contents(path, text, -1, &error);
    stop_on(error);
}

/* Replaces @mark in @template with a part for each command. */
static void fill(GString *template, const char *mark, char *(*part_of)(const PlCommand *))
{
    g_autoptr(GString) parts = g_string_new(NULL);
    for (const PlCommand *const *command = commands; *command; command++) {
        g_autofree char *part = part_of(*command);
        g_string_append(parts, part);
    }
    g_string_replace(template, mark, parts->str, 0);
}

static char *name_of(const PlCommand *command)
{
    return g_strconcat(" ", command->name, NULL);
}

int main(int argc, char **argv)
{
    g_return_val_if_fail(argc == 3, PL_EXIT_FAILED);
    const char *templates = argv[1], *share = argv[2];

    for (const PlCommand *const *command = commands; *command; command++) {
        g_autofree char *name = g_strdup_printf("man/man1/perflaw-%s.1", (*command)->name);
        g_autofree char *page = pl_man_page(*command);
        save(share, name, page);
    }
    g_autoptr(GString) overview = load(templates, "perflaw.1");
    g_string_replace(overview, "@VERSION@", PERFLAW_VERSION, 0);
    fill(overview, "@COMMANDS@\n", pl_man_entry);
    save(share, "man/man1/perflaw.1", overview->str);

    g_autoptr(GString) bash = load(templates, "perflaw.bash");
    fill(bash, " @COMMANDS@", name_of);
    fill(bash, "    # @CASES@\n", pl_bash_case);
    save(share, "bash-completion/completions/perflaw", bash->str);

    g_autoptr(GString) zsh = load(templates, "perflaw.zsh");
    fill(zsh, "    # @COMMANDS@\n", pl_zsh_entry);
    fill(zsh, "# @CASES@\n", pl_zsh_case);
    save(share, "zsh/site-functions/_perflaw", zsh->str);
    return PL_EXIT_OK;
}
