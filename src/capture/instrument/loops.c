#include "capture/instrument/loops.h"

typedef struct {
    const PlSourceFile *file;
    GArray *everything; /* CXCursor: all that the function's body holds */
    GArray *loops;
} Search;

/* `do { ... } while (0)` is a way to write a block. */
static gboolean is_loop(CXCursor cursor)
{
    if (cursor.kind != CXCursor_DoStmt)
        return cursor.kind == CXCursor_ForStmt || cursor.kind == CXCursor_WhileStmt ||
               cursor.kind == CXCursor_CXXForRangeStmt;
    CXCursor condition = pl_cursor_last_child(cursor);
    while (condition.kind == CXCursor_UnexposedExpr || condition.kind == CXCursor_ParenExpr)
        condition = pl_cursor_first_child(condition);
    if (condition.kind != CXCursor_IntegerLiteral && condition.kind != CXCursor_CXXBoolLiteralExpr)
        return TRUE;
    CXEvalResult result = clang_Cursor_Evaluate(condition);
    gboolean goes_on = !result || clang_EvalResult_getAsLongLong(result) != 0;
    clang_EvalResult_dispose(result);
    return goes_on;
}

static gboolean is_other_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_LambdaExpr || cursor.kind == CXCursor_StructDecl ||
           cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_UnionDecl;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the source nests. */
static gboolean find_bodies(const PlSourceFile *file, PlStatement statement, GArray *bodies)
{
    g_autoptr(GArray) parts = pl_statement_parts(statement);
    if (is_loop(statement.cursor)) {
        PlTokenRange range;
        PlStatement body =
            g_array_index(parts, PlStatement, statement.cursor.kind == CXCursor_DoStmt ? 0 : parts->len - 1);
        if (!pl_statement_tokens(file, body, &range.first, &range.last))
            return FALSE;
        g_array_append_val(bodies, range);
    }
    for (guint i = 0; i < parts->len; i++) {
        PlStatement part = g_array_index(parts, PlStatement, i);
        if (!is_other_function(part.cursor) && !find_bodies(file, part, bodies))
            return FALSE;
    }
    return TRUE;
}

static enum CXChildVisitResult find_stray_case(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                               G_GNUC_UNUSED CXClientData data)
{
    if (cursor.kind == CXCursor_CaseStmt || cursor.kind == CXCursor_DefaultStmt)
        return CXChildVisit_Break;
    return cursor.kind == CXCursor_SwitchStmt ? CXChildVisit_Continue : CXChildVisit_Recurse;
}

/* A jump into it would pass over the region's start, and a computed jump out of it over the end. */
static gboolean has_wild_jump(const Search *search, CXCursor loop)
{
    PL_EACH_CURSOR(cursor, search->everything)
    {
        if (cursor->kind == CXCursor_IndirectGotoStmt && pl_cursor_holds(loop, *cursor))
            return TRUE;
        gboolean may_enter = cursor->kind == CXCursor_AddrLabelExpr ||
                             (cursor->kind == CXCursor_GotoStmt && !pl_cursor_holds(loop, *cursor));
        if (may_enter && pl_cursor_holds(loop, clang_getCursorReferenced(pl_cursor_first_child(*cursor))))
            return TRUE;
    }
    return clang_visitChildren(loop, find_stray_case, NULL) != 0;
}

/* One before it must be followed by the loop itself, and threads within it would race for the count. */
static gboolean has_pragma(const PlSourceFile *file, PlTokenRange tokens)
{
    guint before = tokens.first;
    while (before && pl_source_file_token(file, before - 1)->is_in_directive)
        before--;
    return pl_source_file_has(file, before, tokens.first, "#", "pragma") ||
           pl_source_file_token_is(file, tokens.first - 4, "_Pragma") ||
           pl_source_file_has(file, tokens.first, tokens.last, "pragma", "omp") ||
           pl_source_file_has(file, tokens.first, tokens.last, "pragma", "acc");
}

static void add_loop(Search *search, PlStatement statement, gboolean has_attributes)
{
    PlLoop loop = { .cursor = statement.cursor, .bodies = g_array_new(FALSE, FALSE, sizeof(PlTokenRange)) };
    if (!pl_statement_tokens(search->file, statement, &loop.tokens.first, &loop.tokens.last))
        loop.obstacle = "a macro makes it";
    else if (has_attributes || has_pragma(search->file, loop.tokens))
        loop.obstacle = "a pragma governs it";
    else if (has_wild_jump(search, statement.cursor))
        loop.obstacle = "a jump enters it, or a computed one leaves it";
    if (loop.obstacle || !find_bodies(search->file, statement, loop.bodies))
        g_clear_pointer(&loop.bodies, g_array_unref);
    g_array_append_val(search->loops, loop);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the source nests. */
static void find_outer_loops(Search *search, PlStatement statement)
{
    g_autoptr(GArray) parts = pl_statement_parts(statement);
    for (guint i = 0; i < parts->len; i++) {
        PlStatement part = g_array_index(parts, PlStatement, i);
        if (is_loop(part.cursor))
            add_loop(search, part, statement.cursor.kind == CXCursor_UnexposedStmt);
        else if (!is_other_function(part.cursor))
            find_outer_loops(search, part);
    }
}

static void loop_clear(gpointer loop)
{
    g_clear_pointer(&((PlLoop *)loop)->bodies, g_array_unref);
}

GArray *pl_loops_find(const PlSourceFile *file, CXCursor body)
{
    g_autoptr(GArray) everything = pl_cursor_descendants(body);
    Search search = { file, everything, g_array_new(FALSE, FALSE, sizeof(PlLoop)) };
    g_array_set_clear_func(search.loops, loop_clear);
    find_outer_loops(&search, (PlStatement){ body, 0, G_MAXUINT });
    return search.loops;
}
