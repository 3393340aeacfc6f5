#include "base/text.h"

#include <string.h>

void pl_put(GString *text, const char *before, char *piece)
{
    g_string_append(g_string_append(text, before), piece);
    g_free(piece);
}

char *pl_printable(char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_free(text);
    GString *clean = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar each = g_utf8_get_char(at);
        gboolean unfit = (g_unichar_iscntrl(each) && each != '\n') || each == 0xfffe || each == 0xffff;
        g_string_append_unichar(clean, unfit ? '?' : each);
    }
    return g_string_free(clean, FALSE);
}

size_t pl_byte_order_mark_length(const char *text, size_t size)
{
    static const char mark[] = "\xef\xbb\xbf";
    return size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

void pl_put_printable(GString *text, const char *before, char *piece)
{
    pl_put(text, before, g_strdelimit(pl_printable(piece), "\n", '?'));
}
