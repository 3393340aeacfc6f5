#include "capture/inspect/library_types.h"

#include "capture/x86_64/abi.h"

#include <string.h>

typedef enum {
    UNKNOWN,
    STRING,
    VIEW,
    SPAN,
    VECTOR,
    DEQUE,
    LIST,
    FORWARD_LIST,
    TREE,
    TABLE,
    OWNER,
    UNIQUE_OWNER,
    BORROWER,
    ITERATOR,
    ATOMIC,
    OPTIONAL,
    ARRAY,
    ADAPTOR,
    PAIR
} Family;

static const struct {
    const char *name;
    Family family;
} families[] = {
    { "basic_string", STRING },
    { "basic_string_view", VIEW },
    { "span", SPAN },
    { "initializer_list", SPAN },
    { "vector", VECTOR },
    { "deque", DEQUE },
    { "list", LIST },
    { "forward_list", FORWARD_LIST },
    { "map", TREE },
    { "multimap", TREE },
    { "set", TREE },
    { "multiset", TREE },
    { "unordered_map", TABLE },
    { "unordered_multimap", TABLE },
    { "unordered_set", TABLE },
    { "unordered_multiset", TABLE },
    { "shared_ptr", OWNER },
    { "weak_ptr", OWNER },
    { "unique_ptr", UNIQUE_OWNER },
    { "reference_wrapper", BORROWER },
    { "__normal_iterator", ITERATOR },
    { "__wrap_iter", ITERATOR },
    { "atomic", ATOMIC },
    { "optional", OPTIONAL },
    { "array", ARRAY },
    { "stack", ADAPTOR },
    { "queue", ADAPTOR },
    { "priority_queue", ADAPTOR },
    { "pair", PAIR },
};

static Family family_of(PlDebug *debug, Dwarf_Die *type)
{
    const char *name = pl_type_kind(type) == PL_KIND_RECORD ? dwarf_diename(type) : NULL;
    size_t length = name ? strcspn(name, "<") : 0;
    for (size_t i = 0; length && name[length] && i < G_N_ELEMENTS(families); i++)
        if (strlen(families[i].name) == length && strncmp(name, families[i].name, length) == 0)
            return pl_debug_library(debug, type) ? families[i].family : UNKNOWN;
    return UNKNOWN;
}

gboolean pl_library_type_is_opaque(PlDebug *debug, Dwarf_Die *type)
{
    return pl_debug_library(debug, type) && family_of(debug, type) != PAIR;
}

PlLibraryPassing pl_library_type_passing(PlDebug *debug, Dwarf_Die *type)
{
    Family family = family_of(debug, type);
    if (family == VIEW)
        return PL_PASSING_IN_TWO_WORDS;
    return family == STRING || (family >= VECTOR && family <= UNIQUE_OWNER) ? PL_PASSING_BY_REFERENCE
                                                                            : PL_PASSING_UNKNOWN;
}

static gboolean first_argument(PlDebug *debug, Dwarf_Die type, Dwarf_Die *argument)
{
    return pl_type_argument(&type, 0, argument) ||
           (pl_type_complete(debug, &type) && pl_type_argument(&type, 0, argument));
}

static uint64_t element_size(PlDebug *debug, Dwarf_Die type)
{
    Dwarf_Die element;
    return first_argument(debug, type, &element) && pl_type_complete(debug, &element) ? pl_type_size(&element)
                                                                                      : 0;
}

/* A length that is a weighted sum of the container's words. */
typedef struct {
    double factors[10], divisor, offset;
} Formula;

static Formula word_at(uint64_t offset)
{
    Formula formula = { .divisor = 1 };
    if (offset / PL_WORD < G_N_ELEMENTS(formula.factors))
        formula.factors[offset / PL_WORD] = 1;
    else
        formula.divisor = 0;
    return formula;
}

static Formula vector_length(PlDebug *debug, Dwarf_Die type, gboolean is_gnu)
{
    if (!g_str_has_prefix(dwarf_diename(&type), "vector<bool,"))
        return (Formula){ { -1, 1 }, element_size(debug, type), 0 };
    /* Of libstdc++'s two bit iterators, the first has no bit offset; the second's is added by the caller. */
    return is_gnu ? (Formula){ { -8, 0, 8 }, 1, 0 } : word_at(8);
}

/* After the map and its size come two iterators: current, first, last, node. */
static Formula gnu_deque_length(double size)
{
    enum { BLOCK_BYTES = 512 };
    double block = size && size < BLOCK_BYTES ? (int)(BLOCK_BYTES / size) : 1, nodes = block * size / PL_WORD;
    return (Formula){ { 0, 0, -1, 0, 1, -nodes, 1, -1, 0, nodes }, size, -block };
}

static Formula formula_of(PlDebug *debug, Dwarf_Die type, Family family, gboolean is_gnu)
{
    enum { GNU_TREE_SIZE = 48 };
    uint64_t size = pl_type_size(&type);
    switch (family) {
    case STRING:
        return word_at(8);
    case VIEW:
        return word_at(is_gnu ? 0 : 8);
    case SPAN:
        return size == PL_WORD ? (Formula){ 0 } : word_at(8);
    case VECTOR:
        return vector_length(debug, type, is_gnu);
    case DEQUE:
        return is_gnu ? gnu_deque_length(element_size(debug, type)) : word_at(40);
    case LIST:
        return word_at(16);
    case TREE: /* A comparator with state comes first in libstdc++. */
        return word_at(is_gnu ? (size ? size : GNU_TREE_SIZE) - PL_WORD : 16);
    case TABLE:
        return word_at(24);
    default:
        return (Formula){ 0 };
    }
}

/* libc++ keeps a short string's length, doubled, in its first byte, and marks a long one by the lowest bit.
 */
static void add_llvm_string(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    PlField first, length;
    if (!pl_value_bytes(builder, value, 0, 1, &first) || !pl_value_bytes(builder, value, 8, PL_WORD, &length))
        return;
    PlRead is_short = { .kind = PL_READ_IF_BITS, .limit = 1 },
           is_long = { .kind = PL_READ_IF_BITS, .limit = 1, .offset = 1 };
    PlField short_length = pl_field_of(pl_draft(builder, is_short, first.read, first.read), PL_UNSIGNED, 0.5);
    short_length.bits = first.bits;
    pl_builder_accept_field(builder, name, value->origin | PL_ORIGIN_LENGTH, short_length);
    pl_builder_accept_field(builder, name, value->origin | PL_ORIGIN_LENGTH,
                            pl_field_of(pl_draft(builder, is_long, length.read, first.read), PL_UNSIGNED, 1));
}

gboolean pl_library_type_add_length(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    Dwarf_Die type = value->type;
    Family family = family_of(builder->debug, &type);
    if (family == UNKNOWN || family > TABLE)
        return FALSE;
    gboolean is_gnu = pl_debug_library(builder->debug, &type) == PL_LIBRARY_GNU;
    if (family == STRING && !is_gnu) {
        add_llvm_string(builder, value, name);
        return TRUE;
    }
    if (family == FORWARD_LIST) {
        PlDraft chain = pl_draft(builder, (PlRead){ .kind = PL_READ_CHAIN, .offset = value->offset },
                                 value->address, value->address);
        return !value->piece_count && pl_builder_accept_field(builder, name, value->origin | PL_ORIGIN_LENGTH,
                                                              pl_field_of(chain, PL_UNSIGNED, 1));
    }

    Formula formula = formula_of(builder->debug, type, family, is_gnu);
    /* Strings and lists of libstdc++'s old ABI are smaller, and hold no length. */
    uint64_t size = pl_type_size(&type);
    if (!formula.divisor || (size && size < 3 * PL_WORD && (family == STRING || family == LIST)))
        return FALSE;
    g_autoptr(PlFeature) feature = pl_feature_new(name, value->origin | PL_ORIGIN_LENGTH);
    feature->divisor = formula.divisor;
    feature->offset = formula.offset;
    PlField field;
    for (size_t i = 0; i < G_N_ELEMENTS(formula.factors); i++) {
        if (!formula.factors[i])
            continue;
        if (!pl_value_bytes(builder, value, i * PL_WORD, PL_WORD, &field))
            return FALSE;
        field.factor = formula.factors[i];
        g_array_append_val(feature->fields, field);
    }
    if (is_gnu && g_str_has_prefix(dwarf_diename(&type), "vector<bool,") &&
        pl_value_bytes(builder, value, 3 * PL_WORD, sizeof(uint32_t), &field))
        g_array_append_val(feature->fields, field);
    return pl_builder_accept(builder, g_steal_pointer(&feature));
}

gboolean pl_library_type_follow(PlPlanBuilder *builder, const PlValue *value, PlValue *target)
{
    Dwarf_Die type = value->type, argument;
    Family family = family_of(builder->debug, &type);
    if (family < OWNER || family > ITERATOR || !first_argument(builder->debug, type, &argument))
        return FALSE;
    PlValue found = { .type = argument };
    if (family == ITERATOR && !pl_type_of(&argument, &found.type))
        return FALSE;
    /* A deleter with state comes first in libstdc++. */
    uint64_t size = pl_type_size(&type);
    gboolean is_last =
        family == UNIQUE_OWNER && size && pl_debug_library(builder->debug, &type) == PL_LIBRARY_GNU;
    if (!pl_value_address(builder, value, is_last ? size - PL_WORD : 0, &found.address))
        return FALSE;
    *target = found;
    return TRUE;
}

gboolean pl_library_type_unwrap(PlPlanBuilder *builder, const PlValue *value, PlValue *content)
{
    Dwarf_Die type = value->type;
    Family family = family_of(builder->debug, &type);
    if (family == ADAPTOR || family == ARRAY) {
        PlOrigin origin = value->origin;
        if (!pl_value_field(builder, value, family == ARRAY ? "_M_elems" : "c", content) &&
            !pl_value_field(builder, value, "__elems_", content))
            return FALSE;
        content->origin = origin;
        return TRUE;
    }
    PlValue found = *value;
    if ((family != ATOMIC && family != OPTIONAL) || !first_argument(builder->debug, type, &found.type))
        return FALSE;
    if (family == OPTIONAL) {
        PlField engaged;
        uint64_t size = element_size(builder->debug, type);
        if (!size || !pl_value_bytes(builder, value, size, 1, &engaged))
            return FALSE;
        uint64_t bit = 1ULL << engaged.first_bit;
        pl_value_guard(builder, &found, (PlRead){ .kind = PL_READ_IF_BITS, .limit = bit, .offset = bit },
                       engaged.read);
    }
    *content = found;
    return TRUE;
}
