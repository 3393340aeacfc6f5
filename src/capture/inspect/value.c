#include "capture/inspect/value.h"

#include "capture/inspect/standard.h"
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

gboolean pl_datum_bytes(PlCompiler *compiler, const PlDatum *datum, uint64_t offset, unsigned size,
                        PlField *field)
{
    offset += datum->offset;
    if (size < 1 || size > PL_WORD)
        return FALSE;
    if (!datum->piece_count) {
        *field = pl_field_of(pl_draft_load(compiler, datum->address, offset, size), PL_UNSIGNED, 1);
        field->bits = 8 * size;
        return TRUE;
    }
    for (const PlPiece *piece = datum->pieces; piece < datum->pieces + datum->piece_count; piece++) {
        if (offset < piece->offset || offset - piece->offset + size > MIN(piece->size, PL_WORD))
            continue;
        *field = pl_field_of(piece->draft, PL_UNSIGNED, 1);
        field->first_bit = 8 * (offset - piece->offset);
        field->bits = 8 * size;
        return TRUE;
    }
    return FALSE;
}

static gboolean real_number(PlCompiler *compiler, const PlDatum *datum, uint64_t size, PlField *field)
{
    enum { EXPONENT_SIZE = 2 };
    Dwarf_Die type = datum->type;
    PlField exponent;
    if (size == sizeof(float) || size == sizeof(double)) {
        if (!pl_datum_bytes(compiler, datum, 0, size, field))
            return FALSE;
        field->encoding = PL_FLOAT;
        return TRUE;
    }
    if (g_strcmp0(dwarf_diename(&type), "long double") != 0 ||
        !pl_datum_bytes(compiler, datum, 0, PL_WORD, field) ||
        !pl_datum_bytes(compiler, datum, PL_WORD, EXPONENT_SIZE, &exponent))
        return FALSE;
    field->encoding = PL_EXTENDED;
    field->high_read = exponent.read;
    return TRUE;
}

gboolean pl_datum_number(PlCompiler *compiler, const PlDatum *datum, PlField *field)
{
    Dwarf_Die type = datum->type;
    if (pl_type_kind(&type) != PL_KIND_NUMBER && pl_type_kind(&type) != PL_KIND_ENUM)
        return FALSE;
    unsigned encoding = pl_type_encoding(&type);
    uint64_t size = datum->bits ? (datum->first_bit + datum->bits + 7) / 8 : pl_type_size(&type);
    if (encoding == DW_ATE_float)
        return real_number(compiler, datum, size, field);
    /* Of a 128-bit integer we take the low half. */
    if (encoding == DW_ATE_complex_float ||
        !pl_datum_bytes(compiler, datum, 0, size == 2 * PL_WORD ? PL_WORD : size, field))
        return FALSE;
    field->encoding = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? PL_SIGNED : PL_UNSIGNED;
    field->first_bit += datum->first_bit;
    if (datum->bits || encoding == DW_ATE_boolean)
        field->bits = encoding == DW_ATE_boolean ? 1 : datum->bits;
    return TRUE;
}

gboolean pl_datum_address(PlCompiler *compiler, const PlDatum *datum, uint64_t offset, PlDraft *address)
{
    PlField field;
    if (!pl_datum_bytes(compiler, datum, offset, PL_WORD, &field))
        return FALSE;
    *address = field.read;
    return TRUE;
}

gboolean pl_datum_follow(PlCompiler *compiler, const PlDatum *datum, PlDatum *target)
{
    Dwarf_Die type = datum->type;
    PlKind kind = pl_type_kind(&type);
    if (kind == PL_KIND_RECORD)
        return pl_standard_follow(compiler, datum, target);
    PlDatum found = { 0 };
    if ((kind != PL_KIND_POINTER && kind != PL_KIND_REFERENCE) || !pl_type_of(&type, &found.type) ||
        !pl_datum_address(compiler, datum, 0, &found.address))
        return FALSE;
    *target = found;
    return TRUE;
}

gboolean pl_datum_part(PlCompiler *compiler, const PlDatum *record, Dwarf_Die *part, PlDatum *datum)
{
    PlPosition position;
    PlDatum found = *record;
    if (!pl_type_position(part, &position) || !pl_type_of(part, &found.type))
        return FALSE;
    if (position.virtual_slot) {
        PlDraft vtable;
        if (record->piece_count || !pl_datum_address(compiler, record, 0, &vtable))
            return FALSE;
        found.address = pl_draft_add(compiler, record->address,
                                     pl_draft_load(compiler, vtable, position.virtual_slot, PL_WORD), 1);
    }
    found.offset += position.offset;
    found.first_bit = position.first_bit;
    found.bits = position.bits;
    *datum = found;
    return TRUE;
}

static gboolean find_field(PlCompiler *compiler, const PlDatum *record, const char *name, PlDatum *datum,
                           unsigned *budget)
{
    Dwarf_Die type = record->type;
    if (pl_type_kind(&type) != PL_KIND_RECORD || !*budget || !pl_type_complete(compiler->debug, &type))
        return FALSE;
    --*budget;
    PL_EACH_CHILD (part, &type)
        if (pl_type_is_part(&part) && g_strcmp0(dwarf_diename(&part), name) == 0)
            return pl_datum_part(compiler, record, &part, datum);
    PL_EACH_CHILD (part, &type) {
        PlDatum inner;
        if (pl_type_is_part(&part) && !dwarf_diename(&part) &&
            pl_datum_part(compiler, record, &part, &inner) &&
            find_field(compiler, &inner, name, datum, budget))
            return TRUE;
    }
    return FALSE;
}

gboolean pl_datum_field(PlCompiler *compiler, const PlDatum *record, const char *name, PlDatum *datum)
{
    unsigned records_to_search = 256;
    return find_field(compiler, record, name, datum, &records_to_search);
}

gboolean pl_datum_element(const PlDatum *array, uint64_t index, PlDatum *element)
{
    Dwarf_Die type = array->type;
    *element = *array;
    if (!pl_type_of(&type, &element->type))
        return FALSE;
    element->offset += index * pl_type_size(&element->type);
    return TRUE;
}

gboolean pl_datum_layer(PlCompiler *compiler, const PlDatum *base, const PlLayer *layer, PlDatum *datum)
{
    enum { OFFSET_TO_TOP = -16 };
    PlDraft vtable;
    if (base->piece_count || !pl_datum_address(compiler, base, 0, &vtable))
        return FALSE;
    PlDraft in_file = pl_draft_add(compiler, vtable, pl_draft_source(compiler, PL_READ_OBJECT, 0), -1);
    PlDraft top =
        pl_draft_add(compiler, base->address, pl_draft_load(compiler, vtable, OFFSET_TO_TOP, PL_WORD), 1);
    *datum = (PlDatum){ .type = layer->type,
                        .address = pl_draft_if_among(compiler, top, in_file, layer->bounds),
                        .offset = base->offset + layer->offset };
    return TRUE;
}

void pl_datum_guard(PlCompiler *compiler, PlDatum *datum, PlRead condition, PlDraft subject)
{
    if (!datum->piece_count) {
        /* The offset goes in first, so that the guarded address is never a bias of 0. */
        PlDraft offset = pl_draft_source(compiler, PL_READ_CONSTANT, datum->offset);
        datum->address =
            pl_draft(compiler, condition, pl_draft_add(compiler, datum->address, offset, 1), subject);
        datum->offset = 0;
    }
    for (guint i = 0; i < datum->piece_count; i++)
        datum->pieces[i].draft = pl_draft(compiler, condition, datum->pieces[i].draft, subject);
}
