#include "cli/cli.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/shown_names.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static gboolean progress_shown;

void pl_cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = pl_printable(pl_cli_shortened(g_strdup_vprintf(format, arguments)));
    va_end(arguments);
    pl_cli_progress_end();
    fprintf(stderr, "perflaw: %s\n", message);
}

int pl_cli_fail(const GError *error)
{
    pl_cli_say("%s", error->message);
    return PL_EXIT_FAILED;
}

const char *pl_cli_profile_operand(char **operands, char **program)
{
    if (!program && (!operands[0] || !operands[1]))
        return operands[0] ? operands[0] : PL_DEFAULT_PROFILE;
    pl_cli_say("`%s` reads one profile; see its --help", g_get_prgname());
    return NULL;
}

void pl_cli_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, ERASE_LINE "%.78s", message);
    progress_shown = TRUE;
}

void pl_cli_progress_end(void)
{
    if (progress_shown)
        fputs(ERASE_LINE, stderr);
    progress_shown = FALSE;
}

gboolean pl_cli_parse_top(const char *text, guint *top, GError **error)
{
    guint64 count = G_MAXUINT;
    if (g_ascii_strcasecmp(text, "all") != 0 &&
        !g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT, &count, NULL))
        return pl_fail(error, "--top takes a number from 1 up, or `all`, not '%s'", text);
    *top = (guint)count;
    return TRUE;
}
