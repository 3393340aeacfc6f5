#include "capture/instrument/instrument.h"

#include "base/error.h"
#include "capture/instrument/rewriting.h"
#include "guest/wire/copies.h"

#include <string.h>

static gboolean add_source(PlRewriting *rewriting, PlCopies *copies, const PlCompileCommand *command,
                           guint place, GError **error)
{
    PlSourceDialect dialect;
    if (!pl_copies_ask_dialect(copies, command, place, &dialect, error))
        return FALSE;
    gboolean is_parsed = pl_rewriting_add_source(rewriting, command->words[place], &dialect, error);
    g_strfreev(dialect.options);
    if (!is_parsed)
        return FALSE;
    return dialect.reads_copies || !pl_rewriting_has_regions(rewriting) ||
           pl_fail(error, "the compiler is not linked dynamically with glibc, and cannot be led to the copy");
}

static char *first_error(const char *diagnostics)
{
    g_auto(GStrv) lines = g_strsplit(diagnostics, "\n", -1);
    for (char **line = lines; *line; line++)
        if (strstr(*line, "error"))
            return g_strdup(*line);
    return g_strdup(*lines ? *lines : "the compiler gave no reason");
}

/* Sets @diagnostics whether it succeeds or not. @option may be NULL. */
static gboolean compile_with(const PlCopies *copies, char **command, const char *option, char **diagnostics)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)command);
    if (option)
        g_strv_builder_add(builder, option);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    gboolean has_succeeded = pl_copies_compile(copies, words, NULL, diagnostics, NULL);
    *diagnostics = *diagnostics ? *diagnostics : g_strdup("");
    return has_succeeded;
}

static char *compile(const PlInstrumentOptions *options, const PlCopies *copies, char **command,
                     GError **error)
{
    const char *colour = options->wants_colour ? "-fdiagnostics-color=always" : NULL;
    g_autofree char *diagnostics = NULL, *of_originals = NULL, *of_retry = NULL;
    if (compile_with(copies, command, colour, &diagnostics))
        return g_steal_pointer(&diagnostics);
    /* Our code cannot please every warning that there is. The user's -Werror is for their own. */
    if (strstr(diagnostics, "-Werror") && compile_with(NULL, command, colour, &of_originals) &&
        compile_with(copies, command, "-w", &of_retry))
        return g_steal_pointer(&of_originals);
    g_autofree char *reason = first_error(of_retry ? of_retry : diagnostics);
    pl_fail(error, "it does not compile with them: %s; narrow -f", reason);
    return NULL;
}

char *pl_instrument(const PlInstrumentOptions *options, char **words, GError **error)
{
    if (g_getenv(PL_COPIES_VARIABLE)) /* An outer `perflaw instrument` is at work on this command. */
        return NULL;
    g_autoptr(PlCompileCommand) command = pl_compile_command_new(words);
    g_autoptr(PlCopies) copies = command->sources->len ? pl_copies_new(error) : NULL;
    if (!copies)
        return NULL;
    g_autoptr(PlRewriting) rewriting = pl_rewriting_new(options);
    gboolean is_sound = TRUE;
    g_autoptr(GString) sources = g_string_new(NULL);
    for (guint i = 0; i < command->sources->len; i++) {
        guint place = g_array_index(command->sources, guint, i);
        g_string_append_printf(sources, "%s%s", i ? ", " : "", command->words[place]);
        is_sound = is_sound && add_source(rewriting, copies, command, place, error);
    }
    char *diagnostics =
        is_sound && pl_rewriting_has_regions(rewriting) && pl_rewriting_write(rewriting, copies, error)
            ? compile(options, copies, words, error)
            : NULL;
    g_prefix_error(error, "%s got no regions, as ", sources->str);
    return diagnostics;
}
