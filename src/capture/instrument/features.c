#include "capture/instrument/features.h"

#include "base/names.h"
#include "capture/inspect/words.h"
#include "capture/instrument/standard_types.h"
#include "data/profile/guess.h"

#include <string.h>

enum {
    MOST_FEATURES = 32,
    MOST_STEPS = 2000,
    MOST_POINTERS = 3,
    MOST_NAME = 120,
    MOST_SUMMED = 64,
    MOST_ENUMERATORS = 256,
    MOST_PAIRED = 3,
};

/* What a step away from a root costs. */
enum { COST_MENTIONED = 1, COST_SIZE = 3, COST_FIELD = 8, COST_POINTER = 2 };

typedef struct {
    PlFeatureRoot *root;
    CXType type; /* canonical */
    char *name, *address;
    guint cost, pointers;
    int first_bit, width; /* of a bit-field; otherwise 0 */
} Node;

typedef struct {
    GQueue nodes; /* cheapest first */
    GHashTable *mentioned_fields;
    GString *code;
    guint features;
} Search;

gboolean pl_clang_type_is_integer(CXType canonical)
{
    return canonical.kind >= CXType_Bool && canonical.kind <= CXType_LongLong &&
           canonical.kind != CXType_UInt128;
}

static gboolean is_character(CXType type)
{
    return type.kind == CXType_Char_S || type.kind == CXType_Char_U;
}

static gboolean is_real(CXType type)
{
    return type.kind == CXType_Float || type.kind == CXType_Double;
}

gboolean pl_names_end_of_range(const char *name)
{
    static PlNameRegex ends = { .source = "^(end|last|finish|limit|stop|hi$|high$)" };
    g_auto(GStrv) words = pl_words_of(name);
    for (char **word = words; *word; word++)
        if (pl_name_fits(*word, &ends))
            return TRUE;
    return FALSE;
}

static void node_free(gpointer data)
{
    Node *node = data;
    g_free(node->name);
    g_free(node->address);
    g_free(node);
}

static int cheapest_first(gconstpointer queued, gconstpointer fresh, G_GNUC_UNUSED gpointer unused)
{
    return ((const Node *)queued)->cost <= ((const Node *)fresh)->cost ? -1 : 1;
}

/* Takes @name and @address. */
static Node *push(Search *search, const Node *from, CXType type, char *name, char *address, guint cost)
{
    Node *node = g_memdup2(&(Node){ from->root, clang_getCanonicalType(type), name, address,
                                    from->cost + cost, from->pointers, 0, 0 },
                           sizeof *node);
    g_queue_insert_sorted(&search->nodes, node, cheapest_first, NULL);
    return node;
}

/* Takes @rest, the arguments after the address. @verb is as in len(name), or NULL. */
static void give(Search *search, const Node *node, const char *function, const char *verb, char *rest)
{
    g_string_append_printf(
        search->code, "    perflaw_give_%s(" PL_REGION_VARIABLE ", \"%s%s%s%s\", %s, %s);\n", function,
        verb ? verb : "", verb ? "(" : "", node->name, verb ? ")" : "", node->address, rest);
    g_free(rest);
    node->root->is_used = TRUE;
    search->features++;
}

static void give_integers(Search *search, const Node *node, CXType integer, long long count, const char *verb)
{
    give(search, node, "integers_", verb,
         g_strdup_printf("%lld, %d, %lld", clang_Type_getSizeOf(integer), integer.kind >= CXType_Char_S,
                         count));
}

static void give_bits(Search *search, const Node *node)
{
    if (pl_clang_type_is_integer(node->type) && node->first_bit + node->width <= 64)
        give(search, node, "bits_", NULL,
             g_strdup_printf("%d, %d, %d", node->first_bit, node->width, node->type.kind >= CXType_Char_S));
}

static void give_enum(Search *search, const Node *node)
{
    CXCursor declaration = clang_getCursorDefinition(clang_getTypeDeclaration(node->type));
    g_autoptr(GArray) enumerators = pl_cursor_children(declaration);
    long long size = clang_Type_getSizeOf(node->type);
    if (size <= 0 || size > (long long)sizeof(guint64) || !enumerators->len ||
        enumerators->len > MOST_ENUMERATORS)
        return;
    guint table = search->features;
    g_string_append_printf(search->code,
                           "    static const struct perflaw_enumerator_ perflaw_labels%u[] = { ", table);
    PL_EACH_CURSOR(enumerator, enumerators)
    {
        g_autofree char *name = pl_cursor_name(*enumerator);
        if (enumerator->kind == CXCursor_EnumConstantDecl)
            g_string_append_printf(search->code, "{ %lluUL, \"%s\" }, ",
                                   clang_getEnumConstantDeclUnsignedValue(*enumerator), name);
    }
    g_string_append(search->code, "{ 0, 0 } };\n");
    give(search, node, "enum_", NULL, g_strdup_printf("%lld, perflaw_labels%u", size, table));
}

/* What a pointer, a reference, or a smart pointer or iterator that starts with one, points to; or an invalid
 * type. */
static CXType target_of(CXType type)
{
    PlTypeFamily family;
    if (type.kind != CXType_Record || !pl_standard_type_family(type, &family))
        return type.kind == CXType_MemberPointer ? (CXType){ 0 } : clang_getPointeeType(type);
    CXType argument = clang_getCanonicalType(clang_Type_getTemplateArgumentAsType(type, 0));
    if (family == PL_FAMILY_ITERATOR)
        return clang_getPointeeType(argument);
    return family == PL_FAMILY_OWNER || family == PL_FAMILY_BORROWER ||
                   (family == PL_FAMILY_UNIQUE_OWNER && clang_Type_getSizeOf(type) == sizeof(void *))
               ? argument
               : (CXType){ 0 };
}

static void expand_pointer(Search *search, const Node *node, CXType target)
{
    /* Volatile data may be a device's, which reading would disturb. */
    if (node->pointers == MOST_POINTERS || clang_isVolatileQualifiedType(target))
        return;
    gboolean is_reference =
        node->type.kind == CXType_LValueReference || node->type.kind == CXType_RValueReference;
    char *address = g_strdup_printf("perflaw_follow_(%s)", node->address);
    if (!is_reference &&
        (is_character(target) || (target.kind == CXType_UChar && clang_isConstQualifiedType(target)))) {
        give(search, &(Node){ .root = node->root, .name = node->name, .address = address }, "text_", "len",
             g_strdup("PERFLAW_MOST_TEXT_"));
        g_free(address);
        return;
    }
    gboolean needs_star = !is_reference && target.kind != CXType_Record;
    push(search, node, target, g_strconcat(needs_star ? "*" : "", node->name, NULL), address,
         node->cost ? COST_POINTER : 0)
        ->pointers++;
}

static void give_distance(Search *search, const Node *first, const Node *last)
{
    CXType element = target_of(first->type);
    long long size = element.kind == CXType_Void      ? 1
                     : element.kind == CXType_Invalid ? 0
                                                      : clang_Type_getSizeOf(element);
    const char *own_name = strrchr(last->name, '.') ? strrchr(last->name, '.') + 1 : last->name;
    CXType other = target_of(last->type);
    if (size <= 0 || other.kind != element.kind ||
        (other.kind != CXType_Void && clang_Type_getSizeOf(other) != size) ||
        !pl_names_end_of_range(own_name))
        return;
    g_autofree char *names = g_strconcat(first->name, ",", last->name, NULL);
    give(search, &(Node){ .root = first->root, .name = names, .address = first->address }, "distance_",
         "distance", g_strdup_printf("%s, %lld", last->address, size));
    last->root->is_used = TRUE;
}

static enum CXVisitorResult collect_field(CXCursor field, CXClientData fields)
{
    g_array_append_val((GArray *)fields, field);
    return CXVisit_Continue;
}

static GArray *fields_of(CXType record)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_Type_visitFields(record, collect_field, fields);
    return fields;
}

/* Its bases and methods. libclang shows those of a template's instance only in the template. */
static GArray *members_of(CXType record)
{
    CXCursor definition = clang_getCursorDefinition(clang_getTypeDeclaration(record));
    CXCursor template = clang_getSpecializedCursorTemplate(definition);
    return pl_cursor_children(clang_Cursor_isNull(pl_cursor_first_child(definition)) &&
                                      !clang_Cursor_isNull(template)
                                  ? template
                                  : definition);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a hierarchy of classes. */
static gboolean has_vtable(CXType record)
{
    g_autoptr(GArray) members = members_of(record);
    PL_EACH_CURSOR(member, members)
    {
        CXType base = clang_getCanonicalType(clang_getCursorType(*member));
        if (member->kind != CXCursor_CXXBaseSpecifier
                ? clang_CXXMethod_isVirtual(*member) != 0
                : clang_isVirtualBase(*member) || base.kind != CXType_Record || has_vtable(base))
            return TRUE;
    }
    return FALSE;
}

/* libclang gives no offsets of bases. The first starts with the object, unless a vtable comes before it. */
static void expand_first_base(Search *search, const Node *node)
{
    g_autoptr(GArray) members = members_of(node->type);
    PL_EACH_CURSOR(member, members)
    {
        if (member->kind != CXCursor_CXXBaseSpecifier)
            continue;
        CXType base = clang_getCanonicalType(clang_getCursorType(*member));
        if (base.kind == CXType_Record && !clang_isVirtualBase(*member) &&
            has_vtable(base) == has_vtable(node->type))
            push(search, node, base, g_strdup(node->name), g_strdup(node->address), 0);
        return;
    }
}

static guint field_cost(const Search *search, const char *name, CXType type)
{
    g_autofree char *member = g_strconcat(".", name, NULL);
    PlDescriptor guess = pl_guess_feature(member);
    PlTypeFamily family;
    gboolean is_count = name[0] == 'n' && (!name[1] || name[1] == '_' || g_ascii_isupper(name[1]));
    if (g_hash_table_contains(search->mentioned_fields, name))
        return COST_MENTIONED;
    return guess.hints & PL_HINT_SIZE || is_count ||
                   (type.kind == CXType_Record && pl_standard_type_family(type, &family))
               ? COST_SIZE
               : COST_FIELD;
}

static void expand_fields(Search *search, const Node *node)
{
    g_autoptr(GArray) fields = fields_of(node->type);
    const Node *previous = NULL;
    PL_EACH_CURSOR(field, fields)
    {
        g_autofree char *name = pl_cursor_name(*field);
        long long bits = clang_Cursor_getOffsetOfField(*field);
        CXType type = clang_getCanonicalType(clang_getCursorType(*field));
        gboolean is_capture = !*name && !clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type));
        if (bits < 0 || is_capture || (*name == '_' && pl_cursor_is_in_system_header(*field)))
            continue;
        Node *next = push(search, node, type, g_strconcat(node->name, *name ? "." : "", name, NULL),
                          g_strdup_printf("%s + %lld", node->address, bits / 8),
                          *name ? field_cost(search, name, type) : 0);
        next->first_bit = (int)(bits % 8);
        next->width = MAX(clang_getFieldDeclBitWidth(*field), 0);
        if (previous && node->pointers <= 1)
            give_distance(search, previous, next);
        previous = next;
    }
    expand_first_base(search, node);
}

static void expand_record(Search *search, const Node *node)
{
    PlTypeFamily family;
    /* Nothing says which member of a union is live. */
    if (clang_getTypeDeclaration(node->type).kind == CXCursor_UnionDecl ||
        clang_Type_getSizeOf(node->type) <= 0)
        return;
    if (!pl_standard_type_family(node->type, &family) || family == PL_FAMILY_PAIR) {
        expand_fields(search, node);
        return;
    }
    g_autofree char *stand_in = pl_standard_type_stand_in(node->type);
    g_autoptr(GArray) fields = fields_of(node->type);
    if (stand_in) {
        g_autofree char *function = g_strdup_printf("length_< %s >", stand_in);
        give(search, node, function, "len",
             g_strdup_printf("%lld, %u", clang_Type_getSizeOf(node->type),
                             pl_standard_type_least_words(family)));
    } else if (family == PL_FAMILY_ATOMIC) {
        push(search, node, clang_Type_getTemplateArgumentAsType(node->type, 0), g_strdup(node->name),
             g_strdup(node->address), 0);
    } else if ((family == PL_FAMILY_ARRAY || family == PL_FAMILY_ADAPTOR) && fields->len) {
        push(search, node, clang_getCursorType(g_array_index(fields, CXCursor, 0)), g_strdup(node->name),
             g_strdup(node->address), 0);
    }
}

static void expand_array(Search *search, const Node *node)
{
    CXType element = clang_getArrayElementType(node->type);
    long long length = clang_getArraySize(node->type);
    if (is_character(element))
        give(search, node, "text_", "len",
             length > 1 ? g_strdup_printf("%lld", length) : g_strdup("PERFLAW_MOST_TEXT_"));
    else if (pl_clang_type_is_integer(element) && length > 1 && length <= MOST_SUMMED)
        give_integers(search, node, element, length, "sum");
}

static void expand(Search *search, const Node *node)
{
    CXType type = node->type, target = target_of(type);
    if (strlen(node->name) > MOST_NAME)
        return;
    if (node->width)
        give_bits(search, node);
    else if (pl_clang_type_is_integer(type))
        give_integers(search, node, type, 1, NULL);
    else if (is_real(type))
        give(search, node, "real_", NULL, g_strdup_printf("%lld", clang_Type_getSizeOf(type)));
    else if (type.kind == CXType_Enum)
        give_enum(search, node);
    else if (target.kind != CXType_Invalid)
        expand_pointer(search, node, target);
    else if (type.kind == CXType_Record)
        expand_record(search, node);
    else if (type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray)
        expand_array(search, node);
}

void pl_features_write(GArray *roots, GHashTable *mentioned_fields, GString *code)
{
    Search search = { G_QUEUE_INIT, mentioned_fields, code, 0 };
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    for (guint i = 0; i < roots->len; i++) {
        PlFeatureRoot *root = &g_array_index(roots, PlFeatureRoot, i);
        g_ptr_array_add(starts, push(&search, &(Node){ .root = root }, root->type, g_strdup(root->name),
                                     g_strdup(root->address), 0));
        for (guint before = i - MIN(i, MOST_PAIRED); before < i; before++)
            give_distance(&search, starts->pdata[before], starts->pdata[i]);
    }
    for (guint step = 0; step < MOST_STEPS && search.features < MOST_FEATURES && search.nodes.length;
         step++) {
        Node *node = g_queue_pop_head(&search.nodes);
        expand(&search, node);
        node_free(node);
    }
    g_queue_clear_full(&search.nodes, node_free);
}
