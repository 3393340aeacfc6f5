/* csv_quote.h: writes one cell of a table in quotes. */
#pragma once

#include <glib.h>

void pl_csv_append_quoted(GString *text, const char *cell);
