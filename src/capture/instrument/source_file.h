/* source_file.h: the text of one file, its tokens, and what is to be inserted among them.
 *
 * Nothing is ever removed or moved, and `#line` keeps each token at its line and column. */
#pragma once

#include "capture/instrument/syntax.h"

typedef struct {
    unsigned start, end;
    unsigned line, column; /**< as the compiler counts them */
    gboolean is_in_directive, begins_directive;
} PlToken;

typedef struct {
    char *path;
    CXFileUniqueID id;
    GString *text;
    GArray *tokens; /**< PlToken, without comments. Branches of `#if` that were not taken have theirs too. */
    GArray *insertions;
} PlSourceFile;

PlSourceFile *pl_source_file_new(CXTranslationUnit unit, CXFile parsed);
void pl_source_file_free(PlSourceFile *file);

gboolean pl_source_file_holds(const PlSourceFile *file, CXCursor cursor);

/** The index of the first token that starts at @offset or later. */
guint pl_source_file_token_at(const PlSourceFile *file, unsigned offset);
/** NULL if there is none with that index. */
const PlToken *pl_source_file_token(const PlSourceFile *file, guint index);
gboolean pl_source_file_token_is(const PlSourceFile *file, guint index, const char *text);
/** Whether the tokens from index @first up to @end have @word, and then @next unless that is NULL. */
gboolean pl_source_file_has(const PlSourceFile *file, guint first, guint end, const char *word,
                            const char *next);

/** Inserts @text, which it takes, before or after the token at @index. Texts at one place keep their order.
 */
void pl_source_file_insert_before(PlSourceFile *file, guint index, char *text);
void pl_source_file_insert_after(PlSourceFile *file, guint index, char *text);

/** Appends the text with its insertions to @copy. */
void pl_source_file_write(PlSourceFile *file, GString *copy);
