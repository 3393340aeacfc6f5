/* syntax.h: short ways to ask libclang about cursors. The caller frees each string and array. */
#pragma once

#include <clang-c/Index.h>
#include <glib.h>

#define PL_EACH_CURSOR(cursor, array)                                                                        \
    for (const CXCursor *(cursor) = (const CXCursor *)(array)->data;                                         \
         (array)->len && (cursor) < (const CXCursor *)(array)->data + (array)->len; (cursor)++)

/** Takes @string. */
char *pl_clang_text(CXString string);
char *pl_cursor_name(CXCursor cursor);

/** Arrays of CXCursor, in the order of the source. */
GArray *pl_cursor_children(CXCursor cursor);
GArray *pl_cursor_descendants(CXCursor cursor);

/** The null cursor if there is none. */
CXCursor pl_cursor_first_child(CXCursor cursor);
CXCursor pl_cursor_last_child(CXCursor cursor);

/** Offsets in the file. What a macro made lies where the macro is used. */
unsigned pl_cursor_start(CXCursor cursor);
unsigned pl_cursor_end(CXCursor cursor);
CXFile pl_cursor_file(CXCursor cursor);
gboolean pl_cursor_holds(CXCursor outer, CXCursor inner);

/** Its line, and "file:line", as the compiler's own messages would give them. */
unsigned pl_cursor_line(CXCursor cursor);
char *pl_cursor_location(CXCursor cursor);

gboolean pl_cursor_is_in_system_header(CXCursor cursor);
