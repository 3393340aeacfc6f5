#include "base/formula_guard.h"

#include <string.h>

static const char FORMULA_STARTS[] = "=+-@\uff1d\uff0b\uff0d\uff20";

static gboolean is_invisible(gunichar each)
{
    return g_unichar_isspace(each) || g_unichar_iscntrl(each) || g_unichar_type(each) == G_UNICODE_FORMAT;
}

gboolean pl_starts_formula(const char *text)
{
    if (*text == '\t' || *text == '\r' || *text == '\n')
        return TRUE;
    for (; *text && !g_ascii_isalnum(*text); text = g_utf8_next_char(text)) {
        gunichar each = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(each))
            return FALSE;
        if (!is_invisible(each))
            return g_utf8_strchr(FORMULA_STARTS, -1, each) != NULL;
    }
    return FALSE;
}

gboolean pl_needs_formula_guard(const char *text)
{
    return pl_starts_formula(text + strspn(text, PL_FORMULA_GUARD));
}

const char *pl_skip_formula_guard(const char *text)
{
    return text + (*text == *PL_FORMULA_GUARD && pl_needs_formula_guard(text));
}

const char *pl_cell_contents(char *text)
{
    const char *guarded = pl_skip_formula_guard(g_strchug(text));
    return guarded > text ? guarded : g_strchomp(text);
}
