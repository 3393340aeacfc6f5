#include "data/export/csv_quote.h"

#include <csv.h>
#include <string.h>

void pl_csv_append_quoted(GString *text, const char *cell)
{
    size_t length = strlen(cell), size = csv_write(NULL, 0, cell, length), start = text->len;
    csv_write(g_string_set_size(text, start + size)->str + start, size, cell, length);
}
