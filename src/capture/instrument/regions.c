#include "capture/instrument/regions.h"

#include "capture/instrument/loops.h"
#include "capture/record/instrumented.h"

#include <string.h>

typedef struct {
    PlMarking marking;
    PlSourceFile *file;
    const PlSourceFunction *definition;
    GPtrArray *entries;
    guint brace; /* the index of the token that opens the body, which also tells its variable from others */
} Marker;

static void say(const Marker *marker, CXCursor cursor, const char *name, const char *what, const char *why)
{
    g_autofree char *location = pl_cursor_location(cursor),
                    *text = g_strdup_printf("%s: %s %s, as %s", location, name, what, why);
    marker->marking.warn(text);
}

static const char *obstacle_in_body(const Marker *marker)
{
    static const char *const returning_twice[] = { "setjmp",           "_setjmp", "sigsetjmp",  "__sigsetjmp",
                                                   "__builtin_setjmp", "vfork",   "getcontext", NULL };
    const PlSourceFile *file = marker->file;
    CXCursor function = marker->definition->cursor;
    guint first = pl_source_file_token_at(file, pl_cursor_start(function));
    if (!pl_source_file_token_is(file, marker->brace, "{"))
        return "a macro makes its body";
    if (function.kind == CXCursor_LambdaExpr &&
        (pl_source_file_has(file, first, marker->brace, "constexpr", NULL) ||
         pl_source_file_has(file, first, marker->brace, "consteval", NULL)))
        return "it is constexpr, and may run in the compiler";
    if (pl_source_file_token_is(file, marker->brace + 1, "__label__"))
        return "nothing may come before its local labels";
    g_autoptr(GArray) everything = pl_cursor_descendants(marker->definition->body);
    PL_EACH_CURSOR(cursor, everything)
    {
        g_autofree char *callee = cursor->kind == CXCursor_CallExpr ? pl_cursor_name(*cursor) : NULL;
        if (callee && g_strv_contains(returning_twice, callee))
            return "it calls setjmp or the like, which returns twice";
        if (cursor->kind == CXCursor_UnexposedStmt &&
            pl_cursor_last_child(*cursor).kind == CXCursor_ReturnStmt &&
            !pl_source_file_has(file, pl_source_file_token_at(file, pl_cursor_start(*cursor)),
                                pl_source_file_token_at(file, pl_cursor_end(*cursor)), "]", "]"))
            return "it must end in a tail call";
        if (cursor->kind == CXCursor_UnexposedStmt &&
            pl_source_file_has(file, pl_source_file_token_at(file, pl_cursor_start(*cursor)),
                               pl_source_file_token_at(file, pl_cursor_end(*cursor)), "musttail", NULL))
            return "it must end in a tail call";
    }
    return NULL;
}

static const PlEntryFunction *add_entry(const Marker *marker, CXCursor region, const char *name)
{
    CXCursor function = marker->definition->cursor;
    g_auto(PlRegionInputs) inputs = pl_region_inputs_find(marker->file, marker->definition, region);
    g_autofree char *location = pl_cursor_location(region.kind == CXCursor_CompoundStmt ? function : region);
    gboolean is_in_inline_c = function.kind == CXCursor_FunctionDecl && !marker->marking.has_cxx11 &&
                              clang_Cursor_isFunctionInlined(function) &&
                              clang_getCursorLinkage(function) == CXLinkage_External;
    PlEntryFunction *entry = pl_entry_function_new(
        (PlRegionSite){ name, location, is_in_inline_c, marker->marking.has_cxx11 }, &inputs);
    g_ptr_array_add(marker->entries, entry);
    return entry;
}

/* Takes @start. */
static void put_in_braces(const Marker *marker, PlTokenRange tokens, char *start)
{
    pl_source_file_insert_before(marker->file, tokens.first, g_strconcat("{ ", start, NULL));
    pl_source_file_insert_after(marker->file, tokens.last, g_strdup(" }"));
    g_free(start);
}

static void mark_loop(const Marker *marker, const PlLoop *loop, const char *name)
{
    if (loop->obstacle) {
        say(marker, loop->cursor, name, "is left alone", loop->obstacle);
        return;
    }
    const char *call = add_entry(marker, loop->cursor, name)->call;
    guint number = loop->tokens.first;
    put_in_braces(
        marker, loop->tokens,
        g_strdup_printf("PERFLAW_%s_(perflaw_loop%u, %s)", loop->bodies ? "LOOP" : "SCOPE", number, call));
    if (!loop->bodies)
        say(marker, loop->cursor, name, "has no count of turns", "a macro makes a loop in it");
    for (guint i = 0; loop->bodies && i < loop->bodies->len; i++)
        put_in_braces(marker, g_array_index(loop->bodies, PlTokenRange, i),
                      g_strdup_printf("PERFLAW_TURN_(perflaw_loop%u)", number));
}

static void mark_loops(const Marker *marker)
{
    g_autoptr(GArray) loops = pl_loops_find(marker->file, marker->definition->body);
    for (guint i = 0, last_line = 0, on_line = 1; i < loops->len; i++) {
        const PlLoop *loop = &g_array_index(loops, PlLoop, i);
        guint line = pl_cursor_line(loop->cursor);
        on_line = line == last_line ? on_line + 1 : 1;
        last_line = line;
        g_autoptr(GString) name = g_string_new(NULL);
        g_string_printf(name, "%s" PL_LOOP_SEPARATOR "%u", marker->definition->name, line);
        if (on_line > 1)
            g_string_append_printf(name, PL_LOOP_SEPARATOR "%u", on_line);
        mark_loop(marker, loop, name->str);
    }
}

static gboolean may_be_written_twice(const PlSourceFile *file, CXCursor statement, PlTokenRange tokens)
{
    g_autoptr(GArray) everything = pl_cursor_descendants(statement);
    PL_EACH_CURSOR(cursor, everything)
    if (cursor->kind == CXCursor_LambdaExpr || cursor->kind == CXCursor_StmtExpr)
        return FALSE;
    return !pl_source_file_has(file, tokens.first, tokens.last, "#", NULL);
}

/* A program may count on the compiler to turn its recursion into a loop, which a region that is still to be
 * ended would prevent. So the statement gets a twin, for calls that are not being measured. */
static void keep_tail_call(const Marker *marker, PlStatement statement)
{
    const PlSourceFile *file = marker->file;
    g_autofree char *own_name = pl_cursor_name(marker->definition->cursor);
    PlTokenRange tokens;
    if (!pl_statement_tokens(file, statement, &tokens.first, &tokens.last) ||
        !pl_source_file_has(file, tokens.first, tokens.last, own_name, "(") ||
        !may_be_written_twice(file, statement.cursor, tokens))
        return;
    unsigned start = pl_source_file_token(file, tokens.first)->start,
             end = pl_source_file_token(file, tokens.last)->end;
    put_in_braces(marker, tokens,
                  g_strdup_printf("if (!perflaw_scope%u) { %.*s%s }", marker->brace, (int)(end - start),
                                  file->text->str + start,
                                  statement.cursor.kind == CXCursor_ReturnStmt ? "" : " return;"));
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the source nests. */
static void keep_tail_calls(const Marker *marker, PlStatement statement, gboolean ends_void_function)
{
    enum CXCursorKind kind = statement.cursor.kind;
    if (kind == CXCursor_ReturnStmt || (kind == CXCursor_CallExpr && ends_void_function))
        keep_tail_call(marker, statement);
    if (!clang_isStatement(kind))
        return;
    g_autoptr(GArray) parts = pl_statement_parts(statement);
    for (guint i = 0; i < parts->len; i++) {
        gboolean is_last = i + 1 == parts->len, is_branch = kind == CXCursor_IfStmt && i;
        keep_tail_calls(marker, g_array_index(parts, PlStatement, i),
                        ends_void_function && (is_branch || (kind == CXCursor_CompoundStmt && is_last)));
    }
}

GPtrArray *pl_regions_mark(PlMarking marking, PlSourceFile *file, const PlSourceFunction *definition,
                           const char *obstacle)
{
    Marker marker = { marking, file, definition,
                      g_ptr_array_new_with_free_func((GDestroyNotify)pl_entry_function_free),
                      pl_source_file_token_at(file, pl_cursor_start(definition->body)) };
    obstacle = obstacle ? obstacle : obstacle_in_body(&marker);
    if (obstacle) {
        say(&marker, definition->cursor, definition->name, "is left alone", obstacle);
        return marker.entries;
    }
    const char *call = add_entry(&marker, definition->body, definition->name)->call;
    pl_source_file_insert_after(file, marker.brace,
                                g_strdup_printf(" PERFLAW_SCOPE_(perflaw_scope%u, %s)", marker.brace, call));
    if (marking.marks_loops)
        mark_loops(&marker);
    if (!definition->never_returns)
        keep_tail_calls(&marker, (PlStatement){ definition->body, 0, G_MAXUINT },
                        clang_getCursorResultType(definition->cursor).kind == CXType_Void);
    return marker.entries;
}
