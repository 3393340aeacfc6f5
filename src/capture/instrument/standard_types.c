#include "capture/instrument/standard_types.h"

#include "capture/languages/rows.h"

#include <string.h>

static PlTypeFamily family_named(CXCursor declaration)
{
    g_autofree char *name = pl_cursor_name(declaration);
    return pl_language_library_type(&pl_cxx, name, strlen(name)).family;
}

static gboolean has_size(PlTypeFamily family)
{
    return family >= PL_FAMILY_STRING && family <= PL_FAMILY_TABLE && family != PL_FAMILY_FORWARD_LIST;
}

gboolean pl_standard_type_family(CXType type, PlTypeFamily *family)
{
    CXCursor declaration = clang_getTypeDeclaration(type), outermost = declaration;
    while (clang_isDeclaration(clang_getCursorSemanticParent(outermost).kind) &&
           clang_getCursorSemanticParent(outermost).kind != CXCursor_UnexposedDecl)
        outermost = clang_getCursorSemanticParent(outermost);
    g_autofree char *scope = pl_cursor_name(outermost);
    *family = family_named(declaration);
    return outermost.kind == CXCursor_Namespace && pl_language_has_library_scope(&pl_cxx, scope);
}

/* Whether the end of the file can spell @type.
 * NOLINTNEXTLINE(misc-no-recursion): as deep as template arguments nest. */
static gboolean is_public(CXType type)
{
    while (clang_getPointeeType(type).kind != CXType_Invalid)
        type = clang_getPointeeType(type);
    if (type.kind != CXType_Record && type.kind != CXType_Enum)
        return type.kind <= CXType_LastBuiltin;
    for (CXCursor scope = clang_getTypeDeclaration(type); clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope)) {
        gboolean is_namespace = scope.kind == CXCursor_Namespace || scope.kind == CXCursor_UnexposedDecl;
        g_autofree char *name = pl_cursor_name(scope);
        if (!is_namespace &&
            (!*name || scope.kind > CXCursor_EnumDecl || clang_getCXXAccessSpecifier(scope) > CX_CXXPublic))
            return FALSE;
    }
    for (int i = 0; i < clang_Type_getNumTemplateArguments(type); i++)
        if (!is_public(clang_getCanonicalType(clang_Type_getTemplateArgumentAsType(type, i))))
            return FALSE;
    return TRUE;
}

/* An allocator, a comparison or a hash with state moves the container's own members. */
static gboolean has_state(CXType type, const char *name)
{
    for (int i = g_str_has_suffix(name, "map") ? 2 : 1; i < clang_Type_getNumTemplateArguments(type); i++)
        if (clang_Type_getSizeOf(clang_Type_getTemplateArgumentAsType(type, i)) > 1)
            return TRUE;
    return FALSE;
}

static char *spelling_of(CXType type)
{
    g_autofree char *spelling = pl_clang_text(clang_getTypeSpelling(type));
    GString *text = g_string_new(spelling);
    g_string_replace(text, "(anonymous namespace)::", "", 0);
    return g_string_free(text, FALSE);
}

char *pl_standard_type_stand_in(CXType type)
{
    PlTypeFamily family;
    if (!pl_standard_type_family(type, &family) || !has_size(family) || clang_Type_getSizeOf(type) <= 0)
        return NULL;
    g_autofree char *name = pl_cursor_name(clang_getTypeDeclaration(type));
    if (has_state(type, name))
        return is_public(type) ? spelling_of(type) : NULL;
    CXType element = clang_getCanonicalType(clang_Type_getTemplateArgumentAsType(type, 0));
    gboolean is_text = family == PL_FAMILY_STRING || family == PL_FAMILY_VIEW;
    if (is_text || (family == PL_FAMILY_VECTOR && element.kind == CXType_Bool)) {
        g_autofree char *spelling = pl_clang_text(clang_getTypeSpelling(element));
        return element.kind <= CXType_LastBuiltin ? g_strdup_printf("::std::%s<%s>", name, spelling) : NULL;
    }
    if (family != PL_FAMILY_VECTOR && family != PL_FAMILY_DEQUE)
        return g_strdup_printf("::std::%s<int%s>", name, g_str_has_suffix(name, "map") ? ", int" : "");
    long long size = clang_Type_getSizeOf(element);
    return size > 0 ? g_strdup_printf("::std::%s<perflaw_bytes_<%lld> >", name, size) : NULL;
}

guint pl_standard_type_least_words(PlTypeFamily family)
{
    return family == PL_FAMILY_STRING || family == PL_FAMILY_LIST ? 3 : 1;
}

static void specialise(GString *code, const char *scope, CXCursor template)
{
    g_autofree char *name = pl_cursor_name(template);
    PlTypeFamily family = family_named(template);
    gboolean is_span = g_str_equal(name, "span");
    if (has_size(family))
        g_string_append_printf(
            code,
            "template <%s> struct perflaw_container_<::%s::%s<%s>> { static const unsigned least_words = %u; "
            "};\n",
            is_span ? "class PerflawType, __SIZE_TYPE__ PerflawSize" : "class... PerflawTypes", scope, name,
            is_span ? "PerflawType, PerflawSize" : "PerflawTypes...", pl_standard_type_least_words(family));
    else if (family == PL_FAMILY_ITERATOR)
        g_string_append_printf(
            code,
            "template <class... PerflawTypes> struct perflaw_pointer_<::%s::%s<PerflawTypes...>> : "
            "perflaw_iterator_<PerflawTypes...> {};\n",
            scope, name);
    else if (family >= PL_FAMILY_OWNER && family <= PL_FAMILY_BORROWER)
        g_string_append_printf(code,
                               "template <class PerflawType> struct perflaw_pointer_<::%s::%s<PerflawType>> "
                               ": perflaw_pointer_<PerflawType *> {};\n",
                               scope, name);
}

typedef struct {
    GString *code;
    char *scope; /* the outermost namespace */
} Specialising;

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Specialising *specialising = data;
    if (cursor.kind == CXCursor_UnexposedDecl) /* extern "C++" */
        return CXChildVisit_Recurse;
    if (cursor.kind == CXCursor_ClassTemplate && specialising->scope && clang_isCursorDefinition(cursor))
        specialise(specialising->code, specialising->scope, cursor);
    if (cursor.kind != CXCursor_Namespace)
        return CXChildVisit_Continue;
    if (specialising->scope)
        return parent.kind == CXCursor_Namespace && clang_Cursor_isInlineNamespace(cursor)
                   ? CXChildVisit_Recurse
                   : CXChildVisit_Continue;
    g_autofree char *scope = pl_cursor_name(cursor);
    if (pl_language_has_library_scope(&pl_cxx, scope))
        clang_visitChildren(cursor, visit, &(Specialising){ specialising->code, scope });
    return CXChildVisit_Continue;
}

void pl_standard_types_specialise(CXTranslationUnit unit, GString *code)
{
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &(Specialising){ code, NULL });
}
