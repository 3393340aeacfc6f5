#include "capture/inspect/value.h"

#include "capture/x86_64/abi.h"

static void clear_root(gpointer root)
{
    g_free(((PlRoot *)root)->name);
}

GArray *pl_roots_new(void)
{
    GArray *roots = g_array_new(FALSE, FALSE, sizeof(PlRoot));
    g_array_set_clear_func(roots, clear_root);
    return roots;
}

gboolean pl_value_bytes(PlPlanBuilder *builder, const PlValue *value, uint64_t offset, unsigned size,
                        PlField *field)
{
    offset += value->offset;
    if (size < 1 || size > PL_WORD)
        return FALSE;
    if (!value->piece_count) {
        *field = pl_field_of(pl_draft_load(builder, value->address, offset, size), PL_UNSIGNED, 1);
        field->bits = 8 * size;
        return TRUE;
    }
    for (const PlPiece *piece = value->pieces; piece < value->pieces + value->piece_count; piece++) {
        if (offset < piece->offset || offset - piece->offset + size > MIN(piece->size, PL_WORD))
            continue;
        *field = pl_field_of(piece->draft, PL_UNSIGNED, 1);
        field->first_bit = 8 * (offset - piece->offset);
        field->bits = 8 * size;
        return TRUE;
    }
    return FALSE;
}

static gboolean real_number(PlPlanBuilder *builder, const PlValue *value, uint64_t size, PlField *field)
{
    enum { EXPONENT_SIZE = 2 };
    Dwarf_Die type = value->type;
    PlField exponent;
    if (size == sizeof(float) || size == sizeof(double)) {
        if (!pl_value_bytes(builder, value, 0, size, field))
            return FALSE;
        field->encoding = PL_FLOAT;
        return TRUE;
    }
    if (g_strcmp0(dwarf_diename(&type), "long double") != 0 ||
        !pl_value_bytes(builder, value, 0, PL_WORD, field) ||
        !pl_value_bytes(builder, value, PL_WORD, EXPONENT_SIZE, &exponent))
        return FALSE;
    field->encoding = PL_EXTENDED;
    field->high_read = exponent.read;
    return TRUE;
}

gboolean pl_value_number(PlPlanBuilder *builder, const PlValue *value, PlField *field)
{
    Dwarf_Die type = value->type;
    if (pl_type_kind(&type) != PL_KIND_NUMBER && pl_type_kind(&type) != PL_KIND_ENUM)
        return FALSE;
    unsigned encoding = pl_type_encoding(&type);
    uint64_t size = value->bits ? (value->first_bit + value->bits + 7) / 8 : pl_type_size(&type);
    if (encoding == DW_ATE_float)
        return real_number(builder, value, size, field);
    /* Of a 128-bit integer we take the low half. */
    if (encoding == DW_ATE_complex_float ||
        !pl_value_bytes(builder, value, 0, size == 2 * PL_WORD ? PL_WORD : size, field))
        return FALSE;
    field->encoding = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? PL_SIGNED : PL_UNSIGNED;
    field->first_bit += value->first_bit;
    if (value->bits || encoding == DW_ATE_boolean)
        field->bits = encoding == DW_ATE_boolean ? 1 : value->bits;
    return TRUE;
}

gboolean pl_value_address(PlPlanBuilder *builder, const PlValue *value, uint64_t offset, PlDraft *address)
{
    PlField field;
    if (!pl_value_bytes(builder, value, offset, PL_WORD, &field))
        return FALSE;
    *address = field.read;
    return TRUE;
}

gboolean pl_pointer_stands_for(Dwarf_Die *type)
{
    Dwarf_Die inner;
    PlKind kind = pl_type_kind(type);
    return kind == PL_KIND_RECORD || kind == PL_KIND_ARRAY ||
           (kind == PL_KIND_POINTER && pl_type_of(type, &inner) && pl_type_kind(&inner) == PL_KIND_RECORD);
}

gboolean pl_value_part(PlPlanBuilder *builder, const PlValue *record, Dwarf_Die *part, PlValue *value)
{
    PlPosition position;
    PlValue found = *record;
    if (!pl_type_position(part, &position) || !pl_type_of(part, &found.type))
        return FALSE;
    if (position.virtual_slot) {
        PlDraft vtable;
        if (record->piece_count || !pl_value_address(builder, record, 0, &vtable))
            return FALSE;
        found.address = pl_draft_add(builder, record->address,
                                     pl_draft_load(builder, vtable, position.virtual_slot, PL_WORD), 1);
    }
    found.offset += position.offset;
    found.first_bit = position.first_bit;
    found.bits = position.bits;
    Dwarf_Die type = record->type;
    found.origin |= (dwarf_diename(part) ? PL_ORIGIN_FIELD : 0) |
                    (dwarf_tag(&type) == DW_TAG_union_type ? PL_ORIGIN_UNION : 0);
    *value = found;
    return TRUE;
}

static gboolean find_field(PlPlanBuilder *builder, const PlValue *record, const char *name, PlValue *value,
                           unsigned *budget)
{
    Dwarf_Die type = record->type;
    if (pl_type_kind(&type) != PL_KIND_RECORD || !*budget || !pl_type_complete(builder->debug, &type))
        return FALSE;
    --*budget;
    Dwarf_Die own;
    if (pl_type_member(&type, name, &own))
        return pl_value_part(builder, record, &own, value);
    PL_EACH_CHILD (part, &type) {
        PlValue inner;
        if (pl_type_is_part(&part) && !dwarf_diename(&part) &&
            pl_value_part(builder, record, &part, &inner) && find_field(builder, &inner, name, value, budget))
            return TRUE;
    }
    return FALSE;
}

gboolean pl_value_field(PlPlanBuilder *builder, const PlValue *record, const char *name, PlValue *value)
{
    unsigned records_to_search = 256;
    return find_field(builder, record, name, value, &records_to_search);
}

gboolean pl_value_element(const PlValue *array, uint64_t index, PlValue *element)
{
    Dwarf_Die type = array->type;
    *element = *array;
    if (pl_type_has_descriptor(&type) || !pl_type_of(&type, &element->type))
        return FALSE;
    element->offset += index * pl_type_size(&element->type);
    element->origin |= PL_ORIGIN_FIELD;
    return TRUE;
}

gboolean pl_value_subobject(PlPlanBuilder *builder, const PlValue *base, const PlSubobject *subobject,
                            PlValue *value)
{
    enum { OFFSET_TO_TOP = -16 };
    PlDraft vtable;
    if (base->piece_count || !pl_value_address(builder, base, 0, &vtable))
        return FALSE;
    PlDraft in_file = pl_draft_add(builder, vtable, pl_draft_source(builder, PL_READ_OBJECT, 0), -1);
    PlDraft top =
        pl_draft_add(builder, base->address, pl_draft_load(builder, vtable, OFFSET_TO_TOP, PL_WORD), 1);
    *value = (PlValue){ .type = subobject->type,
                        .address = pl_draft_if_among(builder, top, in_file, subobject->bounds),
                        .offset = base->offset + subobject->offset,
                        .origin = base->origin };
    return TRUE;
}

void pl_value_guard(PlPlanBuilder *builder, PlValue *value, PlRead condition, PlDraft operand)
{
    /* The guarded address must never be a bias of 0. One that the code uses is not, and keeps its offsets. */
    if (!value->piece_count && !pl_draft_use(builder, value->address)) {
        PlDraft offset = pl_draft_source(builder, PL_READ_CONSTANT, value->offset);
        value->address = pl_draft_add(builder, value->address, offset, 1);
        value->offset = 0;
    }
    if (!value->piece_count)
        value->address = pl_draft(builder, condition, value->address, operand);
    for (guint i = 0; i < value->piece_count; i++)
        value->pieces[i].draft = pl_draft(builder, condition, value->pieces[i].draft, operand);
}
