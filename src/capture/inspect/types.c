#include "capture/inspect/types.h"

#include "capture/languages/rows.h"

gboolean pl_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *to)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), to) != NULL;
}

Dwarf_Die pl_die_origin(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    for (unsigned depth = 0; depth < PL_MOST_NESTING; depth++) {
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin))
            break;
        die = origin;
    }
    return die;
}

uint64_t pl_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : otherwise;
}

gboolean pl_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Die named;
    if (!pl_die_follow(die, DW_AT_type, &named) || dwarf_peel_type(&named, type) != 0)
        return FALSE;
    if (pl_die_follow(type, DW_AT_signature, &named))
        *type = named;
    return TRUE;
}

gboolean pl_type_is_volatile(Dwarf_Die *die)
{
    Dwarf_Die type = *die;
    for (unsigned depth = 0; depth < PL_MOST_NESTING && pl_die_follow(&type, DW_AT_type, &type); depth++) {
        int tag = dwarf_tag(&type);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type)
            return tag == DW_TAG_volatile_type;
    }
    return FALSE;
}

PlKind pl_type_kind(Dwarf_Die *type)
{
    switch (dwarf_tag(type)) {
    case DW_TAG_base_type:
        return PL_KIND_NUMBER;
    case DW_TAG_enumeration_type:
        return PL_KIND_ENUM;
    case DW_TAG_pointer_type:
        return PL_KIND_POINTER;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return PL_KIND_REFERENCE;
    case DW_TAG_array_type:
        return PL_KIND_ARRAY;
    case DW_TAG_string_type:
        return PL_KIND_STRING;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return PL_KIND_RECORD;
    default:
        return PL_KIND_OTHER;
    }
}

gboolean pl_type_complete(PlDebug *debug, Dwarf_Die *type)
{
    Dwarf_Die definition;
    if (pl_type_kind(type) != PL_KIND_RECORD || !dwarf_hasattr(type, DW_AT_declaration))
        return TRUE;
    if (!pl_debug_sole_type(debug, pl_debug_type_id(debug, type), &definition) ||
        pl_type_kind(&definition) != PL_KIND_RECORD)
        return FALSE;
    *type = definition;
    return TRUE;
}

uint64_t pl_type_size(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 && size <= G_MAXUINT32 ? size : 0;
}

unsigned pl_type_encoding(Dwarf_Die *type)
{
    Dwarf_Die underlying;
    if (pl_type_kind(type) == PL_KIND_ENUM && pl_type_of(type, &underlying))
        return pl_die_number(&underlying, DW_AT_encoding, DW_ATE_signed);
    return pl_die_number(type, DW_AT_encoding, DW_ATE_signed);
}

gboolean pl_type_is_part(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_inheritance || (tag == DW_TAG_member && !dwarf_hasattr(die, DW_AT_declaration));
}

gboolean pl_type_member(Dwarf_Die *record, const char *name, Dwarf_Die *member)
{
    PL_EACH_CHILD (part, record) {
        if (pl_type_is_part(&part) && g_strcmp0(dwarf_diename(&part), name) == 0) {
            *member = part;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean pl_type_variant_part(Dwarf_Die *record, Dwarf_Die *variant_part)
{
    PL_EACH_CHILD (child, record) {
        *variant_part = child;
        if (dwarf_tag(&child) == DW_TAG_variant_part)
            return TRUE;
    }
    return FALSE;
}

static gboolean read_offset(Dwarf_Die *part, PlPosition *position)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(part, DW_AT_data_member_location, &attribute))
        return TRUE;
    if (dwarf_getlocation(&attribute, &ops, &count) != 0)
        return FALSE;
    if (count == 1 && ops->atom == DW_OP_plus_uconst) {
        position->offset = ops->number;
        return TRUE;
    }
    /* A virtual base: dup, deref, constant, minus, deref, plus. */
    if (count != 6 || ops[0].atom != DW_OP_dup || ops[3].atom != DW_OP_minus)
        return FALSE;
    gboolean is_literal = ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31;
    position->virtual_slot = -(is_literal ? ops[2].atom - DW_OP_lit0 : (int32_t)(ops[2].number & G_MAXINT32));
    return TRUE;
}

gboolean pl_type_position(Dwarf_Die *part, PlPosition *position)
{
    *position = (PlPosition){ .bits = pl_die_number(part, DW_AT_bit_size, 0) };
    if (!read_offset(part, position))
        return FALSE;
    uint64_t bit = pl_die_number(part, DW_AT_data_bit_offset, 0);
    Dwarf_Die type;
    if (dwarf_hasattr(part, DW_AT_bit_offset) && pl_type_of(part, &type)) {
        /* Before DWARF 5, bits count from the most significant end of the storage unit. */
        uint64_t unit_bits = 8 * pl_die_number(part, DW_AT_byte_size, pl_type_size(&type));
        bit = unit_bits - pl_die_number(part, DW_AT_bit_offset, 0) - position->bits;
    }
    position->offset += bit / 8;
    position->first_bit = bit % 8;
    return position->offset <= G_MAXUINT32 && position->bits <= 64;
}

uint64_t pl_type_length(Dwarf_Die *array)
{
    Dwarf_Die element;
    uint64_t size = pl_type_of(array, &element) ? pl_type_size(&element) : 0;
    return size ? pl_type_size(array) / size : 0;
}

gboolean pl_type_first_index(Dwarf_Die *array, int *index)
{
    Dwarf_Die range, next;
    Dwarf_Attribute attribute;
    Dwarf_Sword bound = 1;
    if (dwarf_child(array, &range) != 0 || dwarf_siblingof(&range, &next) == 0 ||
        (dwarf_attr(&range, DW_AT_lower_bound, &attribute) && dwarf_formsdata(&attribute, &bound) != 0))
        return FALSE;
    *index = (int)bound;
    return bound > G_MININT32 / 2 && bound < G_MAXINT32 / 2;
}

gboolean pl_type_has_descriptor(Dwarf_Die *type)
{
    return pl_type_kind(type) == PL_KIND_ARRAY && dwarf_hasattr(type, DW_AT_data_location);
}

gboolean pl_type_has_vtable(PlDebug *debug, Dwarf_Die *record)
{
    Dwarf_Die type = *record;
    for (unsigned depth = 0; depth < PL_MOST_NESTING && pl_type_complete(debug, &type); depth++) {
        if (dwarf_hasattr(&type, DW_AT_containing_type))
            return TRUE;
        Dwarf_Die first_base = { 0 };
        PL_EACH_CHILD (part, &type) {
            if (!pl_type_is_part(&part))
                continue;
            const char *name = dwarf_diename(&part);
            if (name && g_str_has_prefix(name, "_vptr"))
                return TRUE;
            if (dwarf_tag(&part) == DW_TAG_inheritance &&
                pl_die_number(&part, DW_AT_data_member_location, 1) == 0)
                pl_type_of(&part, &first_base);
        }
        if (!first_base.addr)
            break;
        type = first_base;
    }
    return FALSE;
}

gboolean pl_type_argument(Dwarf_Die *record, unsigned index, Dwarf_Die *argument)
{
    PL_EACH_CHILD (child, record)
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter && index-- == 0)
            return pl_type_of(&child, argument);
    return FALSE;
}

static int language_code_of(Dwarf_Die *die)
{
    Dwarf_Die unit;
    return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

/* With link-time optimisation only the origin's unit has the language, and after dwz only the copy's. */
const PlLanguage *pl_die_language(Dwarf_Die *function)
{
    Dwarf_Die origin = pl_die_origin(*function);
    switch (language_code_of(&origin) > 0 ? language_code_of(&origin) : language_code_of(function)) {
    case DW_LANG_Rust:
        return &pl_rust;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return &pl_fortran;
    default:
        return &pl_c;
    }
}
