#include "capture/inspect/library_types.h"

#include "capture/inspect/container_layout.h"
#include "capture/languages/rows.h"
#include "capture/x86_64/abi.h"

#include <string.h>

static PlTypeFamily family_of(PlDebug *debug, Dwarf_Die *type)
{
    const char *name = pl_type_kind(type) == PL_KIND_RECORD ? dwarf_diename(type) : NULL;
    size_t length = name ? strcspn(name, "<") : 0;
    /* With -gsimple-template-names, only a template's children give its arguments. */
    Dwarf_Die argument;
    PlTypeFamily family = length && (name[length] || pl_type_argument(type, 0, &argument))
                              ? pl_language_library_type(&pl_cxx, name, length).family
                              : PL_FAMILY_UNKNOWN;
    return family && pl_debug_library(debug, type) ? family : PL_FAMILY_UNKNOWN;
}

gboolean pl_library_type_is_opaque(PlDebug *debug, Dwarf_Die *type)
{
    return pl_debug_library(debug, type) && family_of(debug, type) != PL_FAMILY_PAIR;
}

PlLibraryPassing pl_library_type_passing(PlDebug *debug, Dwarf_Die *type)
{
    PlTypeFamily family = family_of(debug, type);
    if (family == PL_FAMILY_VIEW)
        return PL_PASSING_IN_TWO_WORDS;
    return family == PL_FAMILY_STRING || (family >= PL_FAMILY_VECTOR && family <= PL_FAMILY_UNIQUE_OWNER)
               ? PL_PASSING_BY_REFERENCE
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

static gboolean is_vector_of_bits(PlDebug *debug, Dwarf_Die type)
{
    Dwarf_Die element;
    return g_str_has_prefix(dwarf_diename(&type), "vector<bool,") ||
           (g_str_equal(dwarf_diename(&type), "vector") && first_argument(debug, type, &element) &&
            g_strcmp0(dwarf_diename(&element), "bool") == 0);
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
    if (!is_vector_of_bits(debug, type))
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

static Formula formula_of(PlDebug *debug, Dwarf_Die type, PlTypeFamily family, gboolean is_gnu)
{
    uint64_t size = pl_type_size(&type);
    switch (family) {
    case PL_FAMILY_STRING:
        return word_at(8);
    case PL_FAMILY_VIEW:
        return word_at(is_gnu ? 0 : 8);
    case PL_FAMILY_SPAN:
        return size == PL_WORD ? (Formula){ 0 } : word_at(8);
    case PL_FAMILY_VECTOR:
        return vector_length(debug, type, is_gnu);
    case PL_FAMILY_DEQUE:
        return is_gnu ? gnu_deque_length(element_size(debug, type)) : word_at(40);
    case PL_FAMILY_LIST:
        return word_at(16);
    case PL_FAMILY_TREE:
        return word_at(is_gnu ? 40 : 16);
    case PL_FAMILY_TABLE:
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
    PlTypeFamily family = family_of(builder->debug, &type);
    uint64_t shift = 0;
    if (family == PL_FAMILY_UNKNOWN || family > PL_FAMILY_TABLE ||
        !pl_container_shift(builder->debug, type, family, &shift))
        return FALSE;
    gboolean is_gnu = pl_debug_library(builder->debug, &type) == PL_LIBRARY_GNU;
    if (family == PL_FAMILY_STRING && !is_gnu) {
        add_llvm_string(builder, value, name);
        return TRUE;
    }
    if (family == PL_FAMILY_FORWARD_LIST) {
        PlDraft chain = pl_draft(builder, (PlRead){ .kind = PL_READ_CHAIN, .offset = value->offset + shift },
                                 value->address, value->address);
        return !value->piece_count && pl_builder_accept_field(builder, name, value->origin | PL_ORIGIN_LENGTH,
                                                              pl_field_of(chain, PL_UNSIGNED, 1));
    }

    Formula formula = formula_of(builder->debug, type, family, is_gnu);
    if (!formula.divisor)
        return FALSE;
    g_autoptr(PlFeature) feature = pl_feature_new(name, value->origin | PL_ORIGIN_LENGTH);
    feature->divisor = formula.divisor;
    feature->offset = formula.offset;
    PlField field;
    for (size_t i = 0; i < G_N_ELEMENTS(formula.factors); i++) {
        if (!formula.factors[i])
            continue;
        if (!pl_value_bytes(builder, value, shift + i * PL_WORD, PL_WORD, &field))
            return FALSE;
        field.factor = formula.factors[i];
        g_array_append_val(feature->fields, field);
    }
    if (is_gnu && is_vector_of_bits(builder->debug, type) &&
        pl_value_bytes(builder, value, shift + 3 * PL_WORD, sizeof(uint32_t), &field))
        g_array_append_val(feature->fields, field);
    return pl_builder_accept(builder, g_steal_pointer(&feature));
}

gboolean pl_library_type_follow(PlPlanBuilder *builder, const PlValue *value, PlValue *target)
{
    Dwarf_Die type = value->type, argument;
    PlTypeFamily family = family_of(builder->debug, &type);
    if (family < PL_FAMILY_OWNER || family > PL_FAMILY_ITERATOR ||
        !first_argument(builder->debug, type, &argument))
        return FALSE;
    PlValue found = { .type = argument };
    if (family == PL_FAMILY_ITERATOR && !pl_type_of(&argument, &found.type))
        return FALSE;
    /* A deleter with state comes first in libstdc++. */
    uint64_t size = pl_type_size(&type);
    gboolean is_last =
        family == PL_FAMILY_UNIQUE_OWNER && size && pl_debug_library(builder->debug, &type) == PL_LIBRARY_GNU;
    if (!pl_value_address(builder, value, is_last ? size - PL_WORD : 0, &found.address))
        return FALSE;
    *target = found;
    return TRUE;
}

gboolean pl_library_type_unwrap(PlPlanBuilder *builder, const PlValue *value, PlValue *content)
{
    Dwarf_Die type = value->type;
    PlTypeFamily family = family_of(builder->debug, &type);
    if (family == PL_FAMILY_ADAPTOR || family == PL_FAMILY_ARRAY) {
        PlOrigin origin = value->origin;
        if (!pl_value_field(builder, value, family == PL_FAMILY_ARRAY ? "_M_elems" : "c", content) &&
            !pl_value_field(builder, value, "__elems_", content))
            return FALSE;
        content->origin = origin;
        return TRUE;
    }
    PlValue found = *value;
    if ((family != PL_FAMILY_ATOMIC && family != PL_FAMILY_OPTIONAL) ||
        !first_argument(builder->debug, type, &found.type))
        return FALSE;
    if (family == PL_FAMILY_OPTIONAL) {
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
