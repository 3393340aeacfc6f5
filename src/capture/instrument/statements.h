/* statements.h: finds where in the text a statement begins and ends, so that it can be put in braces. */
#pragma once

#include "capture/instrument/source_file.h"

/** A statement, with the bounds that its neighbours set. One macro may make parts of several statements. */
typedef struct {
    CXCursor cursor;
    unsigned floor;   /**< It is a stretch of text by itself only if it starts at this offset or later, */
    unsigned ceiling; /**< and ends by this one. */
} PlStatement;

/** A new array of PlStatement: the parts of @statement, expressions and declarations included. */
GArray *pl_statement_parts(PlStatement statement);

/** Sets the indices of its @first token and its @last. FALSE if it shares a macro with its neighbours. */
gboolean pl_statement_tokens(const PlSourceFile *file, PlStatement statement, guint *first, guint *last);
