#include "capture/instrument/variables.h"

#include "base/names.h"

#include <string.h>

typedef struct {
    CXCursor declaration;
    gboolean is_in_header; /* of the loop, where it is sure to be read */
    gboolean may_be_written;
    GPtrArray *members;
} Use;

typedef struct {
    const PlSourceFile *file;
    CXCursor region, loop_body;
    GArray *uses; /* Use */
    GHashTable *fields;
    gboolean uses_this, has_using;
} Search;

gboolean pl_clang_type_is_dependent(CXType type)
{
    long long size = clang_Type_getSizeOf(type);
    return size == CXTypeLayoutError_Dependent || size == CXTypeLayoutError_Undeduced;
}

gboolean pl_clang_type_is_reference(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_LValueReference || kind == CXType_RValueReference;
}

/* One that is only declared may be named in dead code alone, and be missing at link time. A thread-local one
 * may have a constructor, which the first use would run. */
static gboolean is_own_global(CXCursor declaration)
{
    CXCursor scope = clang_getCursorSemanticParent(declaration);
    return declaration.kind == CXCursor_VarDecl &&
           (scope.kind == CXCursor_TranslationUnit || scope.kind == CXCursor_Namespace) &&
           !clang_Cursor_hasVarDeclExternalStorage(declaration) &&
           clang_getCursorTLSKind(declaration) == CXTLS_None &&
           !clang_isConstQualifiedType(clang_getCursorType(declaration)) &&
           !pl_cursor_is_in_system_header(declaration);
}

/* Then the same word means it at the start of the region too, unless the region has a `using`. */
static gboolean is_named_plainly(const Search *search, CXCursor reference)
{
    const PlSourceFile *file = search->file;
    g_autofree char *name = pl_cursor_name(reference);
    guint index = pl_source_file_token_at(file, pl_cursor_start(reference));
    return pl_source_file_token_is(file, index, name) && !search->has_using;
}

/* A lambda need not capture what it only asks the type of, and no cursor shows that. */
static gboolean is_unevaluated(const PlSourceFile *file, CXCursor reference)
{
    static const char *const operators[] = { "decltype", "__typeof__", "typeof", "noexcept", "typeid" };
    guint index = pl_source_file_token_at(file, pl_cursor_start(reference));
    for (int depth = 0; index-- && !pl_source_file_token_is(file, index, ";") &&
                        !pl_source_file_token_is(file, index, "{");) {
        depth += pl_source_file_token_is(file, index, ")") - pl_source_file_token_is(file, index, "(");
        for (size_t i = 0; depth < 0 && i < G_N_ELEMENTS(operators); i++)
            if (pl_source_file_token_is(file, index - 1, operators[i]))
                return TRUE;
        depth = MAX(depth, 0);
    }
    return FALSE;
}

static unsigned rank_of(CXCursor declaration)
{
    return is_own_global(declaration) ? G_MAXUINT : pl_cursor_start(declaration);
}

/* NULL unless @reference is to a variable from outside the region that may be read. */
static Use *use_of(Search *search, CXCursor reference)
{
    CXCursor declaration = clang_getCursorReferenced(reference);
    gboolean is_local =
        declaration.kind == CXCursor_ParmDecl ||
        (declaration.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(declaration) == 0);
    if (reference.kind != CXCursor_DeclRefExpr ||
        !(is_local || (is_own_global(declaration) && is_named_plainly(search, reference))) ||
        pl_cursor_holds(search->region, declaration) || is_unevaluated(search->file, reference))
        return NULL;
    guint place = 0;
    for (; place < search->uses->len; place++) {
        Use *use = &g_array_index(search->uses, Use, place);
        if (clang_equalCursors(use->declaration, declaration))
            return use;
    }
    while (place && rank_of(g_array_index(search->uses, Use, place - 1).declaration) > rank_of(declaration))
        place--;
    g_array_insert_vals(
        search->uses, place,
        &(Use){ .declaration = declaration, .members = g_ptr_array_new_with_free_func(g_free) }, 1);
    return &g_array_index(search->uses, Use, place);
}

/* Takes @name. */
static void add_member(GPtrArray *members, char *name)
{
    if (*name && !pl_names_have(members, name))
        g_ptr_array_add(members, name);
    else
        g_free(name);
}

static void note_member(Search *search, CXCursor member)
{
    CXCursor object = pl_cursor_first_child(member), field = clang_getCursorReferenced(member);
    search->uses_this |= clang_Cursor_isNull(object) &&
                         (field.kind == CXCursor_FieldDecl ||
                          (field.kind == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(field)));
    g_hash_table_add(search->fields, pl_cursor_name(member));
    /* libclang does not name the member of a type that is not known yet. */
    guint last = pl_source_file_token_at(search->file, pl_cursor_end(member)) - 1;
    Use *use = use_of(search, object);
    if (use && !pl_source_file_token_is(search->file, last + 1, "(") &&
        (pl_source_file_token_is(search->file, last - 1, ".") ||
         pl_source_file_token_is(search->file, last - 1, "->"))) {
        const PlToken *token = pl_source_file_token(search->file, last);
        add_member(use->members,
                   g_strndup(search->file->text->str + token->start, token->end - token->start));
    }
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Search *search = data;
    Use *use = use_of(search, cursor);
    if (use) {
        use->is_in_header |= !pl_cursor_holds(search->loop_body, cursor);
        use->may_be_written |= parent.kind != CXCursor_UnexposedExpr; /* A load is an implicit conversion. */
    }
    if (cursor.kind == CXCursor_MemberRefExpr)
        note_member(search, cursor);
    search->uses_this |= cursor.kind == CXCursor_CXXThisExpr;
    /* The operand of sizeof is not captured, and a local class has a `this` of its own. */
    return cursor.kind == CXCursor_UnaryExpr || cursor.kind == CXCursor_StructDecl ||
                   cursor.kind == CXCursor_ClassDecl
               ? CXChildVisit_Continue
               : CXChildVisit_Recurse;
}

static gboolean is_safe_to_pass(const Search *search, const PlSourceFunction *definition, const Use *use)
{
    CXType type = clang_getCursorType(use->declaration);
    g_autofree char *spelling = pl_clang_text(clang_getTypeSpelling(type));
    if (clang_isInvalidDeclaration(use->declaration) ||
        clang_isVolatileQualifiedType(clang_getCanonicalType(type)) || g_str_has_suffix(spelling, "..."))
        return FALSE;
    if (use->declaration.kind == CXCursor_ParmDecl)
        return TRUE;
    /* A lambda may read a constant without capturing it, and an array's address would keep it out of
     * registers. */
    if ((clang_isConstQualifiedType(type) && !pl_cursor_holds(definition->cursor, use->declaration) &&
         clang_getCanonicalType(type).kind > CXType_LastBuiltin) ||
        clang_getArrayElementType(clang_getCanonicalType(type)).kind != CXType_Invalid)
        return FALSE;
    return is_own_global(use->declaration) ||
           !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(use->declaration)) ||
           (use->is_in_header && !use->may_be_written && search->region.kind != CXCursor_DoStmt);
}

/* A class template's own definition tells what fields its instances will most likely have. */
static void add_template_members(GPtrArray *members, CXType type)
{
    CXType object = clang_getPointeeType(type).kind == CXType_Invalid ? type : clang_getPointeeType(type);
    CXCursor declaration = clang_getCursorDefinition(clang_getTypeDeclaration(object));
    if (pl_cursor_is_in_system_header(declaration))
        return;
    g_autoptr(GArray) children = pl_cursor_children(declaration);
    PL_EACH_CURSOR(child, children)
    if (child->kind == CXCursor_FieldDecl && clang_getCXXAccessSpecifier(*child) == CX_CXXPublic)
        add_member(members, pl_cursor_name(*child));
}

static void add_this(GArray *variables, CXCursor owner)
{
    CXType type = clang_getCursorType(owner);
    if (clang_Type_getSizeOf(type) > 0) {
        g_array_append_vals(variables,
                            &(PlVariable){ g_strdup("this"), g_strdup("*this"), type, TRUE, FALSE, NULL }, 1);
        return;
    }
    g_autoptr(GArray) children = pl_cursor_children(owner);
    PL_EACH_CURSOR(child, children)
    {
        g_autofree char *name = pl_cursor_name(*child);
        type = clang_getCursorType(*child);
        if (child->kind != CXCursor_FieldDecl || !*name || clang_Cursor_isBitField(*child) ||
            pl_clang_type_is_reference(type))
            continue;
        g_array_append_vals(variables,
                            &(PlVariable){ g_strconcat("this.", name, NULL),
                                           g_strconcat("this->", name, NULL), type, TRUE, FALSE, NULL },
                            1);
    }
}

static void variable_clear(gpointer data)
{
    PlVariable *variable = data;
    g_free(variable->name);
    g_free(variable->expression);
    g_clear_pointer(&variable->members, g_ptr_array_unref);
}

PlRegionInputs pl_region_inputs_find(const PlSourceFile *file, const PlSourceFunction *definition,
                                     CXCursor region)
{
    gboolean is_body = region.kind == CXCursor_CompoundStmt;
    gboolean is_function = is_body && definition->cursor.kind != CXCursor_LambdaExpr;
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
    Search search = { file,
                      region,
                      is_body ? region : pl_cursor_last_child(region),
                      uses,
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      is_function,
                      pl_source_file_has(file, pl_source_file_token_at(file, pl_cursor_start(region)),
                                         pl_source_file_token_at(file, pl_cursor_end(region)), "using",
                                         NULL) };
    clang_visitChildren(region, visit, &search);

    PlRegionInputs inputs = { g_array_new(FALSE, FALSE, sizeof(PlVariable)), search.fields };
    g_array_set_clear_func(inputs.variables, variable_clear);
    for (guint i = 0; i < uses->len; i++) {
        const Use *use = &g_array_index(uses, Use, i);
        g_autoptr(GPtrArray) members = use->members;
        g_autofree char *name = pl_cursor_name(use->declaration);
        CXType type = clang_getCursorType(use->declaration);
        if (!*name || g_str_has_prefix(name, "__range") || !is_safe_to_pass(&search, definition, use))
            continue;
        if (pl_clang_type_is_dependent(type))
            add_template_members(members, type);
        g_array_append_vals(
            inputs.variables,
            &(PlVariable){ g_strconcat(is_own_global(use->declaration) ? "::" : "", name, NULL),
                           g_strdup(name), type, pl_clang_type_is_reference(type),
                           use->declaration.kind == CXCursor_ParmDecl, g_ptr_array_ref(members) },
            1);
    }
    if (search.uses_this && !clang_Cursor_isNull(definition->owner))
        add_this(inputs.variables, definition->owner);
    return inputs;
}

void pl_region_inputs_clear(PlRegionInputs *inputs)
{
    g_array_unref(inputs->variables);
    g_hash_table_unref(inputs->fields);
}
