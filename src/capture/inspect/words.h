/* words.h: the words of an identifier, however its programmer joined them. */
#pragma once

#include <glib.h>

/** In lower case. Both `first_row2` and `firstRow2` give "first", "row" and "2". */
GStrv pl_words_of(const char *identifier);
