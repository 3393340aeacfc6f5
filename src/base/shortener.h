/* shortener.h: puts short names in place of the long ones in finished text.
 * So a sentence is worded once, and serves both a terminal and JSON, which keeps full names. */
#pragma once

#include <glib.h>

typedef struct PlShortener PlShortener;

PlShortener *pl_shortener_new(void);
void pl_shortener_free(PlShortener *shortener); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlShortener, pl_shortener_free)

/** Adds a copy of @name to those that must be told apart. */
void pl_shortener_add(PlShortener *shortener, const char *name);

/** As from pl_short_names(). It is borrowed until the next name is added. */
GHashTable *pl_shortener_names(PlShortener *shortener);

/** @text with each long name that was added made short. The caller frees it. */
char *pl_shortener_apply(PlShortener *shortener, const char *text);
