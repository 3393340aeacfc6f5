#include "data/law/scan.h"

#include "base/error.h"

#include <string.h>

/* How much of a line an error message shows on each side of the fault, in characters. */
enum { CONTEXT_BEFORE = 70, CONTEXT_AFTER = 30, FOUND_LENGTH = 24 };

gboolean pl_is_space(const char *text)
{
    return g_unichar_isspace(g_utf8_get_char(text));
}

gboolean pl_starts_word(const char *text)
{
    return g_unichar_isalpha(g_utf8_get_char(text)) || *text == '_' || *text == '$';
}

const char *pl_word_end(const char *text)
{
    while (pl_starts_word(text) || g_ascii_isdigit(*text))
        text = g_utf8_next_char(text);
    return text;
}

const char *pl_scan_peek(PlScanner *scanner)
{
    while (pl_is_space(scanner->at))
        scanner->at = g_utf8_next_char(scanner->at);
    return scanner->at;
}

gboolean pl_scan_at_end(PlScanner *scanner)
{
    return !*pl_scan_peek(scanner) || *scanner->at == '#';
}

gboolean pl_scan_symbol(PlScanner *scanner, const char *symbol)
{
    size_t length = strlen(symbol);
    if (g_ascii_strncasecmp(pl_scan_peek(scanner), symbol, length) != 0)
        return FALSE;
    scanner->at += length;
    return TRUE;
}

gboolean pl_scan_keyword(PlScanner *scanner, const char *word)
{
    const char *start = pl_scan_peek(scanner);
    return (size_t)(pl_word_end(start) - start) == strlen(word) && pl_scan_symbol(scanner, word);
}

/* Up to @limit characters of @text, with spaces for those that would upset a terminal or the caret. */
static void append_excerpt(GString *message, const char *text, glong limit)
{
    for (; *text && limit > 0; text = g_utf8_next_char(text), limit--) {
        gunichar each = g_utf8_get_char(text);
        g_string_append_unichar(message, g_unichar_isprint(each) ? each : ' ');
    }
}

gboolean pl_scan_fail(PlScanner *scanner, const char *place, const char *format, ...)
{
    glong column = g_utf8_pointer_to_offset(scanner->line, place), before = MIN(column, CONTEXT_BEFORE);
    g_autoptr(GString) message = g_string_new(NULL);
    if (scanner->file)
        g_string_printf(message, "%s:%u:%ld: ", scanner->file, scanner->line_number, column + 1);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    if (scanner->file) {
        g_string_append(message, "\n    ");
        append_excerpt(message, g_utf8_offset_to_pointer(place, -before), before + CONTEXT_AFTER);
        g_string_append_printf(message, "\n    %*s^", (int)before, "");
    }
    return pl_fail(scanner->error, "%s", message->str);
}

gboolean pl_scan_expected(PlScanner *scanner, const char *what)
{
    if (pl_scan_at_end(scanner))
        return pl_scan_fail(scanner, scanner->at, "expected %s, found the end of the line", what);
    g_autoptr(GString) found = g_string_new(NULL);
    glong length = g_utf8_strlen(scanner->at, (gssize)strcspn(scanner->at, " \t"));
    append_excerpt(found, scanner->at, MIN(length, FOUND_LENGTH));
    return pl_scan_fail(scanner, scanner->at, "expected %s, found '%s'", what, found->str);
}

gboolean pl_scan_require(PlScanner *scanner, const char *symbol)
{
    if (pl_scan_symbol(scanner, symbol))
        return TRUE;
    g_autofree char *what = g_strdup_printf("'%s'", symbol);
    return pl_scan_expected(scanner, what);
}
