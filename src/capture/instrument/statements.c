#include "capture/instrument/statements.h"

GArray *pl_statement_parts(PlStatement statement)
{
    g_autoptr(GArray) children = pl_cursor_children(statement.cursor);
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(PlStatement));
    unsigned floor = MAX(statement.floor, pl_cursor_start(statement.cursor) + 1);
    for (guint i = 0; i < children->len; i++) {
        CXCursor child = g_array_index(children, CXCursor, i);
        unsigned ceiling = i + 1 < children->len ? pl_cursor_start(g_array_index(children, CXCursor, i + 1))
                           : statement.cursor.kind == CXCursor_CompoundStmt
                               ? pl_cursor_end(statement.cursor) - 1
                               : statement.ceiling;
        g_array_append_vals(parts, &(PlStatement){ child, floor, MIN(ceiling, statement.ceiling) }, 1);
        floor = MAX(floor, MAX(pl_cursor_start(child) + 1, pl_cursor_end(child)));
    }
    return parts;
}

static CXCursor innermost_last(CXCursor statement)
{
    for (;; statement = pl_cursor_last_child(statement)) {
        switch (statement.kind) {
        case CXCursor_IfStmt:
        case CXCursor_ForStmt:
        case CXCursor_CXXForRangeStmt:
        case CXCursor_WhileStmt:
        case CXCursor_SwitchStmt:
        case CXCursor_CaseStmt:
        case CXCursor_DefaultStmt:
        case CXCursor_LabelStmt:
        case CXCursor_CXXTryStmt:
        case CXCursor_CXXCatchStmt:
        case CXCursor_UnexposedStmt: /* one with attributes */
            continue;
        default:
            return statement;
        }
    }
}

/* The index of the token after @cursor. Where that ends in a macro's argument, libclang gives the macro's
 * start. */
static guint token_after(const PlSourceFile *file, CXCursor cursor)
{
    unsigned written;
    clang_getFileLocation(clang_getRangeEnd(clang_getCursorExtent(cursor)), NULL, NULL, NULL, &written);
    guint index = pl_source_file_token_at(file, pl_cursor_end(cursor));
    if (written == pl_cursor_end(cursor) || !pl_source_file_token_is(file, ++index, "("))
        return index;
    for (int depth = 1; depth && ++index < file->tokens->len;)
        depth += pl_source_file_token_is(file, index, "(") - pl_source_file_token_is(file, index, ")");
    return index + 1;
}

gboolean pl_statement_tokens(const PlSourceFile *file, PlStatement statement, guint *first, guint *last)
{
    CXCursor ending = innermost_last(statement.cursor);
    gboolean is_block = ending.kind == CXCursor_CompoundStmt;
    gboolean holds_last_token =
        is_block || ending.kind == CXCursor_NullStmt || ending.kind == CXCursor_DeclStmt;
    *first = pl_source_file_token_at(file, pl_cursor_start(statement.cursor));
    *last = token_after(file, ending) - holds_last_token;
    return pl_source_file_holds(file, statement.cursor) && pl_source_file_holds(file, ending) &&
           pl_cursor_start(statement.cursor) >= statement.floor && *first <= *last &&
           pl_source_file_token(file, *last) && (is_block || pl_source_file_token_is(file, *last, ";")) &&
           pl_source_file_token(file, *last)->end <= statement.ceiling;
}
