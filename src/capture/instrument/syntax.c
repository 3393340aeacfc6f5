#include "capture/instrument/syntax.h"

char *pl_clang_text(CXString string)
{
    char *text = g_strdup(clang_getCString(string) ?: "");
    clang_disposeString(string);
    return text;
}

char *pl_cursor_name(CXCursor cursor)
{
    return pl_clang_text(clang_getCursorSpelling(cursor));
}

typedef struct {
    GArray *cursors;
    enum CXChildVisitResult next;
} Collection;

static enum CXChildVisitResult collect(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData data)
{
    Collection *collection = data;
    g_array_append_val(collection->cursors, cursor);
    return collection->next;
}

static GArray *cursors_under(CXCursor cursor, enum CXChildVisitResult next)
{
    Collection collection = { g_array_new(FALSE, FALSE, sizeof(CXCursor)), next };
    clang_visitChildren(cursor, collect, &collection);
    return collection.cursors;
}

GArray *pl_cursor_children(CXCursor cursor)
{
    return cursors_under(cursor, CXChildVisit_Continue);
}

GArray *pl_cursor_descendants(CXCursor cursor)
{
    return cursors_under(cursor, CXChildVisit_Recurse);
}

CXCursor pl_cursor_first_child(CXCursor cursor)
{
    g_autoptr(GArray) first = cursors_under(cursor, CXChildVisit_Break);
    return first->len ? g_array_index(first, CXCursor, 0) : clang_getNullCursor();
}

CXCursor pl_cursor_last_child(CXCursor cursor)
{
    g_autoptr(GArray) children = pl_cursor_children(cursor);
    return children->len ? g_array_index(children, CXCursor, children->len - 1) : clang_getNullCursor();
}

static CXSourceLocation start_of(CXCursor cursor)
{
    return clang_getRangeStart(clang_getCursorExtent(cursor));
}

static unsigned offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

unsigned pl_cursor_start(CXCursor cursor)
{
    return offset_of(start_of(cursor));
}

unsigned pl_cursor_end(CXCursor cursor)
{
    return offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor)));
}

CXFile pl_cursor_file(CXCursor cursor)
{
    CXFile file;
    clang_getExpansionLocation(start_of(cursor), &file, NULL, NULL, NULL);
    return file;
}

gboolean pl_cursor_holds(CXCursor outer, CXCursor inner)
{
    return clang_File_isEqual(pl_cursor_file(outer), pl_cursor_file(inner)) &&
           pl_cursor_start(outer) <= pl_cursor_start(inner) && pl_cursor_start(inner) <= pl_cursor_end(outer);
}

unsigned pl_cursor_line(CXCursor cursor)
{
    unsigned line;
    clang_getPresumedLocation(clang_getCursorLocation(cursor), NULL, &line, NULL);
    return line;
}

char *pl_cursor_location(CXCursor cursor)
{
    CXString file;
    clang_getPresumedLocation(clang_getCursorLocation(cursor), &file, NULL, NULL);
    g_autofree char *path = pl_clang_text(file);
    return g_strdup_printf("%s:%u", path + (g_str_has_prefix(path, "./") ? 2 : 0), pl_cursor_line(cursor));
}

gboolean pl_cursor_is_in_system_header(CXCursor cursor)
{
    return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
}
