#include "capture/instrument/rewriting.h"

#include "base/error.h"
#include "capture/inspect/pattern.h"
#include "capture/instrument/regions.h"
#include "capture/instrument/standard_types.h"
#include "capture/record/installed.h"

/* Our code is held to none of the user's rules of style. */
static const char quiet[] = "#pragma GCC diagnostic push\n"
                            "#ifdef __clang__\n"
                            "#pragma clang diagnostic ignored \"-Weverything\"\n"
                            "#else\n"
                            "%s"
                            "#endif\n";
static const char *const gcc_warnings[] = {
    "pragmas",
    "pedantic",
    "aggregate-return",
    "attributes",
    "bad-function-cast",
    "cast-align",
    "cast-qual",
    "conversion",
    "declaration-after-statement",
    "effc++",
    "inline",
    "missing-declarations",
    "missing-prototypes",
    "old-style-cast",
    "padded",
    "redundant-decls",
    "shadow",
    "sign-conversion",
    "unused",
    "unused-function",
    "unused-macros",
    "useless-cast",
    "zero-as-null-pointer-constant",
};

struct PlRewriting {
    const PlInstrumentOptions *options;
    GPtrArray *patterns;
    GHashTable *files;     /* PlSourceFile *, by identity */
    GHashTable *entries;   /* GPtrArray of PlEntryFunction *, by the place of the function's body */
    GHashTable *epilogues; /* GString *, by the PlSourceFile * of a source */
    GString *declarations;
};

/* One source while it is being marked. */
typedef struct {
    CXTranslationUnit unit;
    GArray *errors;      /* CXSourceLocation */
    GHashTable *forced;  /* the CXFile that come in by -include, and so before the prologue */
    GHashTable *written; /* the names of what the epilogue has */
    GString *fields, *definitions;
    gboolean has_templates;
} Source;

static void string_free(gpointer string)
{
    g_string_free(string, TRUE);
}

PlRewriting *pl_rewriting_new(const PlInstrumentOptions *options)
{
    PlRewriting rewriting = {
        .options = options,
        .patterns = pl_patterns_new(options->patterns),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pl_source_file_free),
        .entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        .epilogues = g_hash_table_new_full(NULL, NULL, NULL, string_free),
        .declarations = g_string_new(NULL),
    };
    return g_memdup2(&rewriting, sizeof rewriting);
}

void pl_rewriting_free(PlRewriting *rewriting)
{
    g_ptr_array_unref(rewriting->patterns);
    g_hash_table_unref(rewriting->files);
    g_hash_table_unref(rewriting->entries);
    g_hash_table_unref(rewriting->epilogues);
    string_free(rewriting->declarations);
    g_free(rewriting);
}

static PlSourceFile *file_of(PlRewriting *rewriting, CXTranslationUnit unit, CXFile parsed)
{
    CXFileUniqueID id = { 0 };
    clang_getFileUniqueID(parsed, &id);
    g_autofree char *key = g_strdup_printf("%llx %llx", id.data[0], id.data[1]);
    PlSourceFile *file = g_hash_table_lookup(rewriting->files, key);
    if (!file)
        g_hash_table_insert(rewriting->files, g_steal_pointer(&key), file = pl_source_file_new(unit, parsed));
    return file;
}

/* Fails on one that ended the parsing. Others, as for an extension of gcc's, spoil only the function that has
 * them. */
static gboolean find_errors(Source *source, GError **error)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(source->unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(source->unit, i);
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
        g_autofree char *text =
            pl_clang_text(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation));
        clang_disposeDiagnostic(diagnostic);
        if (severity == CXDiagnostic_Fatal)
            return pl_fail(error, "libclang cannot parse it: %s", text);
        if (severity == CXDiagnostic_Error)
            g_array_append_val(source->errors, location);
    }
    return TRUE;
}

static void note_if_forced(CXFile included, CXSourceLocation *stack, unsigned depth, CXClientData forced)
{
    CXFile outermost = NULL;
    if (depth)
        clang_getExpansionLocation(stack[depth - 1], &outermost, NULL, NULL, NULL);
    if (depth && !outermost)
        g_hash_table_add(forced, included);
}

static const char *obstacle_to(const Source *source, const PlSourceFunction *definition)
{
    CXFile file = pl_cursor_file(definition->body), error_file;
    if (definition->obstacle)
        return definition->obstacle;
    if (g_hash_table_contains(source->forced, file))
        return "its header is precompiled, or comes in by -include";
    for (guint i = 0, offset; i < source->errors->len; i++) {
        clang_getExpansionLocation(g_array_index(source->errors, CXSourceLocation, i), &error_file, NULL,
                                   NULL, &offset);
        if (clang_File_isEqual(file, error_file) && offset >= pl_cursor_start(definition->cursor) &&
            offset <= pl_cursor_end(definition->cursor))
            return "libclang finds an error in it";
    }
    return NULL;
}

static void define(Source *source, const PlEntryFunction *entry)
{
    if (g_hash_table_add(source->written, entry->name))
        g_string_append(source->definitions, entry->definition);
    source->has_templates |= entry->members != NULL;
    for (guint i = 0; entry->members && i < entry->members->len; i++)
        if (g_hash_table_add(source->written, entry->members->pdata[i]))
            g_string_append_printf(source->fields, "PERFLAW_FIELD_(%s)\n",
                                   (const char *)entry->members->pdata[i]);
}

static void mark(PlRewriting *rewriting, Source *source, const PlSourceFunction *definition,
                 const PlSourceDialect *dialect)
{
    const PlInstrumentOptions *options = rewriting->options;
    PlSourceFile *file = file_of(rewriting, source->unit, pl_cursor_file(definition->body));
    g_autofree char *place = g_strdup_printf("%p %u %s", (void *)file, pl_cursor_start(definition->body),
                                             definition->obstacle ? definition->name : "");
    GPtrArray *entries = g_hash_table_lookup(rewriting->entries, place);
    if (!entries) {
        entries = pl_regions_mark((PlMarking){ options->marks_loops, dialect->has_cxx11, options->warn },
                                  file, definition, obstacle_to(source, definition));
        g_hash_table_insert(rewriting->entries, g_steal_pointer(&place), entries);
        for (guint i = 0; i < entries->len; i++)
            g_string_append(rewriting->declarations,
                            ((const PlEntryFunction *)entries->pdata[i])->declaration);
    }
    for (guint i = 0; i < entries->len; i++)
        define(source, entries->pdata[i]);
}

static gboolean mark_all(PlRewriting *rewriting, CXTranslationUnit unit, const char *path,
                         const PlSourceDialect *dialect, GError **error)
{
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(CXSourceLocation));
    g_autoptr(GHashTable) forced = g_hash_table_new(NULL, NULL),
                          written = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) fields = g_string_new(NULL), functions = g_string_new(NULL);
    Source source = { unit, errors, forced, written, fields, functions, FALSE };
    if (!find_errors(&source, error))
        return FALSE;
    clang_getInclusions(unit, note_if_forced, forced);
    g_autoptr(GArray) definitions = pl_definitions_find(unit);
    for (guint i = 0; i < definitions->len; i++)
        if (pl_definition_matches(&g_array_index(definitions, PlSourceFunction, i), rewriting->patterns))
            mark(rewriting, &source, &g_array_index(definitions, PlSourceFunction, i), dialect);
    GString *epilogue = g_string_new(NULL);
    if (source.has_templates)
        pl_standard_types_specialise(unit, epilogue);
    g_string_append(g_string_append(epilogue, fields->str), functions->str);
    g_hash_table_insert(rewriting->epilogues, file_of(rewriting, unit, clang_getFile(unit, path)), epilogue);
    return TRUE;
}

gboolean pl_rewriting_add_source(PlRewriting *rewriting, const char *path, const PlSourceDialect *dialect,
                                 GError **error)
{
    CXIndex index = clang_createIndex(FALSE, FALSE);
    CXTranslationUnit unit =
        clang_parseTranslationUnit(index, path, (const char *const *)dialect->options,
                                   (int)g_strv_length(dialect->options), NULL, 0, CXTranslationUnit_None);
    gboolean is_parsed =
        unit ? mark_all(rewriting, unit, path, dialect, error) : pl_fail(error, "libclang cannot parse it");
    clang_disposeTranslationUnit(unit);
    clang_disposeIndex(index);
    return is_parsed;
}

gboolean pl_rewriting_has_regions(const PlRewriting *rewriting)
{
    return rewriting->declarations->len > 0;
}

static void append_quiet(GString *text)
{
    g_autoptr(GString) pragmas = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(gcc_warnings); i++)
        g_string_append_printf(pragmas, "#pragma GCC diagnostic ignored \"-W%s\"\n", gcc_warnings[i]);
    g_string_append_printf(text, quiet, pragmas->str);
}

static gboolean append_installed(GString *text, const char *name, GError **error)
{
    g_autofree char *path = pl_installed_file(name, error), *contents = NULL;
    if (!path || !g_file_get_contents(path, &contents, NULL, error))
        return FALSE;
    g_string_append(text, contents);
    return TRUE;
}

/* The headers are pasted in, since an include would show in dependency files. */
static gboolean append_prologue(const PlRewriting *rewriting, GString *text, GError **error)
{
    g_string_append(text, "#line 1 \"<perflaw>\"\n");
    append_quiet(text);
    g_string_append(
        text,
        "#define PERFLAW_NO_INCLUDES_\n#define uint64_t __UINT64_TYPE__\n#define memcpy __builtin_memcpy\n");
    if (!append_installed(text, "../../include/perflaw.h", error))
        return FALSE;
    g_string_append(text, "#undef PERFLAW_NO_INCLUDES_\n#undef uint64_t\n#undef memcpy\n");
    if (!append_installed(text, "prologue.h", error))
        return FALSE;
    g_string_append_printf(text, "%s#pragma GCC diagnostic pop\n", rewriting->declarations->str);
    return TRUE;
}

gboolean pl_rewriting_write(PlRewriting *rewriting, PlCopies *copies, GError **error)
{
    g_autoptr(GString) prologue = g_string_new(NULL);
    if (!append_prologue(rewriting, prologue, error))
        return FALSE;
    GHashTableIter each;
    g_hash_table_iter_init(&each, rewriting->files);
    for (PlSourceFile *file; g_hash_table_iter_next(&each, NULL, (gpointer *)&file);) {
        const GString *epilogue = g_hash_table_lookup(rewriting->epilogues, file);
        g_autoptr(GString) copy = g_string_new(NULL);
        g_autofree char *name = g_strescape(file->path, NULL);
        if (epilogue)
            g_string_printf(copy, "%s#line 1 \"%s\"\n", prologue->str, name);
        pl_source_file_write(file, copy);
        if (epilogue) {
            append_quiet(g_string_append(copy, "\n\n#line 1 \"<perflaw>\"\n"));
            g_string_append(copy, epilogue->str);
        }
        if (!pl_copies_put(copies, file->path, copy->str, (gssize)copy->len, error))
            return FALSE;
    }
    return TRUE;
}
