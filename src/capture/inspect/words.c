#include "capture/inspect/words.h"

static gboolean starts_word(const char *letter)
{
    if (g_ascii_isdigit(letter[-1]) != g_ascii_isdigit(*letter))
        return TRUE;
    return g_ascii_isupper(*letter) && (g_ascii_islower(letter[-1]) || g_ascii_islower(letter[1]));
}

GStrv pl_words_of(const char *identifier)
{
    GPtrArray *words = g_ptr_array_new();
    for (const char *start = identifier, *end; *start; start = end) {
        end = start + 1;
        if (*start == '_')
            continue;
        while (*end && *end != '_' && !starts_word(end))
            end++;
        g_ptr_array_add(words, g_ascii_strdown(start, end - start));
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}
