#include "capture/instrument/instrument.h"

#include "base/error.h"
#include "capture/instrument/rewriting.h"

#include <string.h>

static gboolean add_source(PlRewriting *rewriting, PlCopies *copies, const PlCompileCommand *command,
                           guint place, GError **error)
{
    PlSourceDialect dialect;
    if (!pl_copies_ask_dialect(copies, command, place, &dialect, error))
        return FALSE;
    g_auto(GStrv) options = dialect.options;
    if (!pl_rewriting_add_source(rewriting, command->words[place], &dialect, error))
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

static char *compile(const PlInstrumentOptions *options, const PlCopies *copies, char **command,
                     GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)command);
    if (options->wants_colour)
        g_strv_builder_add(builder, "-fdiagnostics-color=always");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *diagnostics = NULL;
    if (pl_copies_compile(copies, words, NULL, &diagnostics, NULL))
        return g_steal_pointer(&diagnostics);
    g_autofree char *reason = first_error(diagnostics ? diagnostics : "");
    pl_fail(error, "it does not compile with them: %s; narrow -f", reason);
    return NULL;
}

char *pl_instrument(const PlInstrumentOptions *options, char **words, GError **error)
{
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
