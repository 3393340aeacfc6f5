#include "manual.h"

#include <string.h>

#define USUAL_STATUSES "0 On success.\n2 An input could not be read or used, or an option is wrong."

/* Appends @text as a line of roff, with what is between backquotes in bold. */
static void add_line(GString *page, const char *text)
{
    gboolean is_bold = FALSE;
    if (*text == '.')
        g_string_append(page, "\\&");
    for (; *text; text++) {
        if (*text == '`') {
            is_bold = !is_bold;
            g_string_append(page, is_bold ? "\\fB" : "\\fR");
        } else if (*text == '-') {
            g_string_append(page, "\\-");
        } else if (*text == '\'') {
            g_string_append(page, "\\(aq");
        } else if (*text == '\\') {
            g_string_append(page, "\\e");
        } else {
            g_string_append_c(page, *text);
        }
    }
    g_string_append_c(page, '\n');
}

static void add_option(GString *page, const GOptionEntry *option)
{
    g_autoptr(GString) term = g_string_new(NULL);
    if (option->short_name)
        g_string_append_printf(term, "`-%c`, ", option->short_name);
    g_string_append_printf(term, "`--%s`", option->long_name);
    if (option->arg_description)
        g_string_append_printf(term, "=%s", option->arg_description);
    g_string_append(page, ".TP\n");
    add_line(page, term->str);

    g_autofree char *sentence = g_strconcat(option->description, ".", NULL);
    add_line(page, sentence);
    if (pl_option_repeats(option))
        add_line(page, "May be repeated.");
    if (option->arg_description && g_str_has_prefix(option->arg_description, "METRIC")) {
        g_autofree char *metrics = pl_option_words(option, ", ");
        g_string_append_printf(page, "A profile can hold %s.\n", metrics);
    }
}

static void add_paragraphs(GString *page, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (line != lines)
            g_string_append(page, ".PP\n");
        add_line(page, *line);
    }
}

static void add_statuses(GString *page, const char *statuses)
{
    g_auto(GStrv) lines = g_strsplit(statuses, "\n", -1);
    for (char **line = lines; *line; line++) {
        int width = strcspn(*line, " ");
        g_string_append_printf(page, ".TP\n.B %.*s\n", width, *line);
        add_line(page, *line + width + 1);
    }
}

static void add_examples(GString *page, const char *examples)
{
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    for (char **line = lines; *line; line++) {
        gboolean is_comment = **line == '#';
        g_autofree char *text = is_comment ? g_strconcat(g_strchug(*line + 1), ":", NULL) : g_strdup(*line);
        g_string_append(page, is_comment ? ".PP\n" : ".RS 4\n.EX\n");
        add_line(page, text);
        g_string_append(page, is_comment ? "" : ".EE\n.RE\n");
    }
}

char *pl_man_entry(const PlCommand *command)
{
    GString *entry = g_string_new(NULL);
    g_autofree char *sentence = g_strconcat(command->summary, ".", NULL);
    g_string_printf(entry, ".TP\n.BR perflaw\\-%s (1)\n", command->name);
    add_line(entry, sentence);
    return g_string_free(entry, FALSE);
}

char *pl_man_page(const PlCommand *command)
{
    g_autofree char *title = g_ascii_strup(command->name, -1);
    GString *page = g_string_new(NULL);
    g_string_printf(page,
                    ".TH PERFLAW\\-%s 1 \"\" \"perflaw " PERFLAW_VERSION
                    "\" \"perflaw manual\"\n.nr HY 0\n.nh\n.ad l\n"
                    ".SH NAME\nperflaw\\-%s \\- %c",
                    title, command->name, g_ascii_tolower(*command->summary));
    add_line(page, command->summary + 1);
    g_string_append_printf(page, ".SH SYNOPSIS\n.B perflaw %s\n[OPTION...] ", command->name);
    add_line(page, command->operands);
    g_string_append(page, ".SH DESCRIPTION\n");
    add_paragraphs(page, command->description);
    g_string_append(page, ".SH OPTIONS\n");
    g_autoptr(GPtrArray) options = pl_options_of(command);
    for (guint i = 0; i < options->len; i++)
        add_option(page, options->pdata[i]);
    g_string_append(page, ".SH EXIT STATUS\n");
    add_statuses(page, command->statuses ? command->statuses : USUAL_STATUSES);
    g_string_append(page, ".SH EXAMPLES\n");
    add_examples(page, command->examples);
    g_string_append(page, ".SH SEE ALSO\n.BR perflaw (1),\n.BR perflaw\\-laws (5)\n");
    return g_string_free(page, FALSE);
}
