#include "data/fleet/sql.h"

#include <string.h>

void pl_sql_text(GString *sql, const char *before, const char *text)
{
    g_string_append_printf(sql, "%s'", before);
    for (; *text; text++) {
        if (g_ascii_iscntrl(*text) || strchr("'\\", *text))
            g_string_append_printf(sql, "\\x%02X", (guchar)*text);
        else
            g_string_append_c(sql, *text);
    }
    g_string_append_c(sql, '\'');
}

void pl_sql_number(GString *sql, const char *before, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(sql, "%s%s", before, g_ascii_formatd(digits, sizeof digits, "%.16e", number));
}

void pl_sql_lookup(GString *sql, const char *before, const char *nested, const char *name)
{
    g_string_append_printf(sql, "%s%s.value[indexOf(%s.name", before, nested, nested);
    pl_sql_text(sql, ", ", name);
    g_string_append(sql, ")]");
}
