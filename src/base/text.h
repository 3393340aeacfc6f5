/* text.h: small steps in reading and writing text. */
#pragma once

#include <glib.h>

/** Appends @before, then @piece, which it frees. */
void pl_put(GString *text, const char *before, char *piece);

/** The same for a @piece that may hold a user's names, whose control characters would drive the terminal. */
void pl_put_printable(GString *text, const char *before, char *piece);

/** Valid UTF-8 with no control characters but line feeds. Takes @text. */
char *pl_printable(char *text);

/** The length of the UTF-8 byte order mark that starts the @size bytes of @text; 0 if there is none. */
size_t pl_byte_order_mark_length(const char *text, size_t size);
