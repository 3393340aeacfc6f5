#include "capture/instrument/definitions.h"

#include "capture/inspect/demangle.h"
#include "capture/record/instrumented.h"

#include <string.h>

typedef struct {
    GArray *definitions;
    GHashTable *signatures; /* the first of each name, or "" once there is a second */
} Finding;

/* What surrounds a cursor. A lambda has no semantic parent that libclang shows. */
typedef struct {
    Finding *finding;
    const char *function; /* NULL outside of any */
    CXCursor owner;
    const char *variable; /* that it initialises, or NULL */
    gboolean is_constant; /* It may run while the program is compiled. */
} Context;

static gboolean is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction || cursor.kind == CXCursor_FunctionTemplate;
}

static gboolean is_class(CXCursor cursor)
{
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl ||
           cursor.kind == CXCursor_UnionDecl || cursor.kind == CXCursor_ClassTemplate ||
           cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

/* All instances of a template are one text, and so have one name. */
static char *qualified_name(CXCursor cursor)
{
    GString *name = g_string_new(NULL);
    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor)) {
        g_autofree char *spelling = pl_cursor_name(cursor), *part = pl_name_without_templates(spelling);
        if (!*part && cursor.kind != CXCursor_Namespace)
            continue;
        g_string_prepend(name, name->len ? "::" : "");
        g_string_prepend(name, *part ? part : "(anonymous namespace)");
    }
    return g_string_free(name, FALSE);
}

/* Macros are expanded in this, but there is no body. */
static gboolean declaration_has(CXCursor cursor, const char *words)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(cursor);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, TRUE);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressInitializers, TRUE);
    g_autofree char *text = pl_clang_text(clang_getCursorPrettyPrinted(cursor, policy));
    clang_PrintingPolicy_dispose(policy);
    return g_regex_match_simple(words, text, G_REGEX_RAW, 0);
}

#define CONSTANT_WORDS "\\bconst(expr|eval|init)\\b"

static CXCursor body_of(CXCursor function)
{
    g_autoptr(GArray) children = pl_cursor_children(function);
    CXCursor body = clang_getNullCursor();
    PL_EACH_CURSOR(child, children)
    body = clang_isStatement(child->kind) ? *child : body;
    return body.kind == CXCursor_CXXTryStmt ? pl_cursor_first_child(body) : body;
}

static void note_signature(Finding *finding, CXCursor function, const char *name)
{
    char *signature = pl_clang_text(clang_getCursorUSR(function));
    const char *earlier = g_hash_table_lookup(finding->signatures, name);
    if (earlier && !g_str_equal(earlier, signature))
        *signature = '\0';
    g_hash_table_insert(finding->signatures, g_strdup(name), signature);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data);

static void add_definition(Context context, CXCursor cursor, char *name)
{
    PlSourceFunction definition = { cursor, body_of(cursor), context.owner, name, NULL, FALSE };
    if (clang_Cursor_isNull(definition.body) ||
        (cursor.kind != CXCursor_LambdaExpr && clang_CXXMethod_isDefaulted(cursor))) {
        g_free(name);
        return;
    }
    if (context.is_constant)
        definition.obstacle = "it is constexpr, and may run in the compiler";
    else if (definition.body.kind != CXCursor_CompoundStmt)
        definition.obstacle = "it is a coroutine";
    else if (clang_Cursor_hasAttrs(cursor) && declaration_has(cursor, "\\(\\(naked\\)\\)"))
        definition.obstacle = "it is naked";
    g_autofree char *type = pl_clang_text(clang_getTypeSpelling(clang_getCursorType(cursor)));
    definition.never_returns = cursor.kind != CXCursor_LambdaExpr &&
                               (strstr(type, "noreturn") || declaration_has(cursor, "(?i)noreturn"));
    g_array_append_val(context.finding->definitions, definition);
    context.function = name;
    context.variable = NULL;
    clang_visitChildren(cursor, visit, &context);
}

static char *lambda_name(const Context *context, CXCursor lambda)
{
    g_autofree char *own = context->variable ? g_strdup(context->variable)
                                             : g_strdup_printf("{lambda:%u}", pl_cursor_line(lambda));
    return context->function ? g_strconcat(context->function, "::", own, NULL) : g_steal_pointer(&own);
}

/* Only conversions and copies lie between a variable and a lambda that is its value. */
static gboolean passes_value_on(CXCursor cursor)
{
    return cursor.kind == CXCursor_UnexposedExpr ||
           (cursor.kind == CXCursor_CallExpr &&
            clang_getCursorReferenced(cursor).kind == CXCursor_Constructor);
}

static enum CXChildVisitResult visit(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData data)
{
    Context context = *(const Context *)data;
    g_autofree char *variable = NULL;
    if (clang_isDeclaration(cursor.kind) && pl_cursor_is_in_system_header(cursor) && !context.function)
        return CXChildVisit_Continue;
    if (is_function(cursor)) {
        char *name = qualified_name(cursor);
        CXCursor owner = clang_getCursorSemanticParent(cursor);
        note_signature(context.finding, cursor, name);
        context.owner = is_class(owner) && !clang_CXXMethod_isStatic(cursor) ? owner : clang_getNullCursor();
        context.is_constant = clang_isCursorDefinition(cursor) && declaration_has(cursor, CONSTANT_WORDS);
        add_definition(context, cursor, name);
    } else if (cursor.kind == CXCursor_LambdaExpr) {
        add_definition(context, cursor, lambda_name(&context, cursor));
    } else {
        if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_FieldDecl) {
            variable = context.function ? pl_cursor_name(cursor) : qualified_name(cursor);
            context.variable = variable;
            context.is_constant |= clang_isConstQualifiedType(clang_getCursorType(cursor)) &&
                                   declaration_has(cursor, CONSTANT_WORDS);
        } else if (!passes_value_on(cursor)) {
            context.variable = NULL;
        }
        context.is_constant |= cursor.kind == CXCursor_StaticAssert;
        clang_visitChildren(cursor, visit, &context);
    }
    return CXChildVisit_Continue;
}

static char *with_parameters(CXCursor function, const char *name)
{
    GString *text = g_string_new(name);
    g_autoptr(GArray) children = pl_cursor_children(function);
    const char *separator = "";
    g_string_append_c(text, '(');
    PL_EACH_CURSOR(child, children)
    {
        if (child->kind != CXCursor_ParmDecl)
            continue;
        g_autofree char *type = pl_clang_text(clang_getTypeSpelling(clang_getCursorType(*child)));
        g_string_append_printf(text, "%s%s", separator, type);
        separator = ", ";
    }
    g_string_replace(text, " *", "*", 0);
    g_string_replace(text, " &", "&", 0);
    return g_string_free(g_string_append(text, clang_CXXMethod_isConst(function) ? ") const" : ")"), FALSE);
}

static void definition_clear(gpointer definition)
{
    g_free(((PlSourceFunction *)definition)->name);
}

/* A file that is included twice, with other macros, defines two functions by one text. */
static void refuse_shared_bodies(GArray *definitions)
{
    g_autoptr(GHashTable) by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < definitions->len; i++) {
        PlSourceFunction *definition = &g_array_index(definitions, PlSourceFunction, i);
        char *place =
            g_strdup_printf("%p %u", pl_cursor_file(definition->body), pl_cursor_start(definition->body));
        PlSourceFunction *other = g_hash_table_lookup(by_place, place);
        if (other && !clang_equalLocations(clang_getCursorLocation(other->body),
                                           clang_getCursorLocation(definition->body)))
            other->obstacle = definition->obstacle = "macros make several functions of its text";
        g_hash_table_insert(by_place, place, definition);
    }
}

GArray *pl_definitions_find(CXTranslationUnit unit)
{
    g_autoptr(GHashTable) signatures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Finding finding = { g_array_new(FALSE, FALSE, sizeof(PlSourceFunction)), signatures };
    g_array_set_clear_func(finding.definitions, definition_clear);
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit,
                        &(Context){ .finding = &finding, .owner = clang_getNullCursor() });
    for (guint i = 0; i < finding.definitions->len; i++) {
        PlSourceFunction *definition = &g_array_index(finding.definitions, PlSourceFunction, i);
        if (g_strcmp0(g_hash_table_lookup(signatures, definition->name), "") != 0)
            continue;
        g_autofree char *plain = definition->name;
        definition->name = with_parameters(definition->cursor, plain);
    }
    refuse_shared_bodies(finding.definitions);
    return finding.definitions;
}

gboolean pl_definition_matches(const PlSourceFunction *definition, const GPtrArray *patterns)
{
    for (guint i = 0; i < patterns->len; i++)
        if (pl_instrumented_matches(patterns->pdata[i], definition->name))
            return TRUE;
    return FALSE;
}
