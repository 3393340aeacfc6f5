#include "capture/instrument/source_file.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* It goes into the gap before a token, at the start of that gap if it belongs to the token before. */
typedef struct {
    guint next_token;
    gboolean is_at_gap_end;
    char *text;
} Insertion;

static void insertion_clear(gpointer insertion)
{
    g_free(((Insertion *)insertion)->text);
}

static gboolean has_line_break(const char *start, const char *end)
{
    for (const char *letter = start; letter < end; letter++) {
        if (*letter == '\\') /* Between tokens it can only join two lines. */
            letter += strcspn(letter, "\n");
        else if (*letter == '\n')
            return TRUE;
    }
    return FALSE;
}

static void read_tokens(PlSourceFile *file, CXTranslationUnit unit, CXFile parsed)
{
    CXToken *tokens;
    unsigned count, gap = 0;
    clang_tokenize(unit,
                   clang_getRange(clang_getLocationForOffset(unit, parsed, 0),
                                  clang_getLocationForOffset(unit, parsed, file->text->len)),
                   &tokens, &count);
    gboolean begins_line = TRUE, is_in_directive = FALSE;
    for (unsigned i = 0; i < count; i++) {
        PlToken token;
        CXSourceRange extent = clang_getTokenExtent(unit, tokens[i]);
        clang_getFileLocation(clang_getRangeStart(extent), NULL, NULL, NULL, &token.start);
        clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &token.end);
        begins_line |= has_line_break(file->text->str + gap, file->text->str + token.start);
        gap = token.end;
        if (clang_getTokenKind(tokens[i]) == CXToken_Comment)
            continue;
        clang_getPresumedLocation(clang_getRangeStart(extent), NULL, &token.line, &token.column);
        token.begins_directive = begins_line && file->text->str[token.start] == '#';
        token.is_in_directive = is_in_directive = begins_line ? token.begins_directive : is_in_directive;
        begins_line = FALSE;
        g_array_append_val(file->tokens, token);
    }
    clang_disposeTokens(unit, tokens, count);
}

PlSourceFile *pl_source_file_new(CXTranslationUnit unit, CXFile parsed)
{
    size_t size = 0;
    const char *text = clang_getFileContents(unit, parsed, &size);
    PlSourceFile *file = g_new(PlSourceFile, 1);
    *file = (PlSourceFile){ pl_clang_text(clang_getFileName(parsed)),
                            { { 0 } },
                            g_string_new_len(text, (gssize)size),
                            g_array_new(FALSE, FALSE, sizeof(PlToken)),
                            g_array_new(FALSE, FALSE, sizeof(Insertion)) };
    g_array_set_clear_func(file->insertions, insertion_clear);
    clang_getFileUniqueID(parsed, &file->id);
    read_tokens(file, unit, parsed);
    return file;
}

void pl_source_file_free(PlSourceFile *file)
{
    g_free(file->path);
    g_string_free(file->text, TRUE);
    g_array_unref(file->tokens);
    g_array_unref(file->insertions);
    g_free(file);
}

gboolean pl_source_file_holds(const PlSourceFile *file, CXCursor cursor)
{
    CXFileUniqueID id;
    return clang_getFileUniqueID(pl_cursor_file(cursor), &id) == 0 &&
           memcmp(id.data, file->id.data, sizeof id.data) == 0;
}

guint pl_source_file_token_at(const PlSourceFile *file, unsigned offset)
{
    guint low = 0;
    for (guint high = file->tokens->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(file->tokens, PlToken, middle).start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const PlToken *pl_source_file_token(const PlSourceFile *file, guint index)
{
    return index < file->tokens->len ? &g_array_index(file->tokens, PlToken, index) : NULL;
}

gboolean pl_source_file_token_is(const PlSourceFile *file, guint index, const char *text)
{
    const PlToken *token = pl_source_file_token(file, index);
    return token && token->end - token->start == strlen(text) &&
           memcmp(file->text->str + token->start, text, strlen(text)) == 0;
}

gboolean pl_source_file_has(const PlSourceFile *file, guint first, guint end, const char *word,
                            const char *next)
{
    for (guint i = first; i < end; i++)
        if (pl_source_file_token_is(file, i, word) && (!next || pl_source_file_token_is(file, i + 1, next)))
            return TRUE;
    return FALSE;
}

void pl_source_file_insert_before(PlSourceFile *file, guint index, char *text)
{
    g_array_append_vals(file->insertions, &(Insertion){ index, TRUE, text }, 1);
}

void pl_source_file_insert_after(PlSourceFile *file, guint index, char *text)
{
    g_array_append_vals(file->insertions, &(Insertion){ index + 1, FALSE, text }, 1);
}

/* The compiler may skip a branch that libclang took, and with it the `#line` that makes up for our lines. */
static void renumber_after_branches(PlSourceFile *file)
{
    static const char *const ends[] = { "endif", "else", "elif" };
    gboolean is_due = FALSE;
    for (guint i = 0; i < file->tokens->len; i++) {
        const PlToken *token = pl_source_file_token(file, i);
        if (token->is_in_directive && !token->begins_directive)
            continue;
        if (is_due)
            pl_source_file_insert_before(file, i, g_strdup(""));
        is_due = FALSE;
        for (size_t k = 0; token->begins_directive && k < G_N_ELEMENTS(ends); k++)
            is_due |= pl_source_file_token_is(file, i + 1, ends[k]);
    }
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const Insertion *a = left, *b = right;
    return a->next_token != b->next_token ? (a->next_token > b->next_token ? 1 : -1)
                                          : a->is_at_gap_end - b->is_at_gap_end;
}

static void append_return_to(GString *copy, const PlSourceFile *file, const PlToken *token, unsigned offset)
{
    const char *line_start = file->text->str + token->start - (token->column - 1);
    g_string_append_printf(copy, "\n#line %u\n", token->line);
    for (const char *letter = line_start; letter < file->text->str + offset; letter++)
        g_string_append_c(copy, *letter == '\t' ? '\t' : ' ');
}

void pl_source_file_write(PlSourceFile *file, GString *copy)
{
    if (file->insertions->len)
        renumber_after_branches(file);
    g_array_sort(file->insertions, by_place); /* This sort is stable. */
    size_t copied = g_str_has_prefix(file->text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (guint i = 0; i < file->insertions->len; i++) {
        const Insertion *insertion = &g_array_index(file->insertions, Insertion, i);
        const PlToken *token = pl_source_file_token(file, insertion->next_token - !insertion->is_at_gap_end);
        unsigned offset = insertion->is_at_gap_end ? token->start : token->end;
        g_string_append_len(copy, file->text->str + copied, (gssize)(offset - copied));
        g_string_append(copy, insertion->text);
        append_return_to(copy, file, token, offset);
        copied = offset;
    }
    g_string_append_len(copy, file->text->str + copied, (gssize)(file->text->len - copied));
}
