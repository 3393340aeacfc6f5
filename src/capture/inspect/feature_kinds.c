#include "capture/inspect/feature_kinds.h"

#include "capture/inspect/dialect.h"
#include "capture/inspect/follow.h"

enum { MOST_SUMMED_INTEGERS = 1024, MOST_SUMMED_REALS = 32 };

static GHashTable *enumerators_of(Dwarf_Die *type, const PlField *field)
{
    GHashTable *names = pl_enumerators_new();
    PL_EACH_CHILD (enumerator, type) {
        const char *name = dwarf_diename(&enumerator);
        if (dwarf_tag(&enumerator) != DW_TAG_enumerator || !name)
            continue;
        uint64_t value = pl_die_number(&enumerator, DW_AT_const_value, 0);
        unsigned unused = 64 - 8 * CLAMP(pl_type_size(type), 1, 8);
        if (field->encoding == PL_SIGNED)
            value = (int64_t)(value << unused) >> unused;
        pl_enumerators_add(names, value, name);
    }
    return names;
}

gboolean pl_add_number_feature(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    PlField field;
    if (!pl_value_number(builder, value, &field))
        return builder->dialect->add_label && builder->dialect->add_label(builder, value, name);
    Dwarf_Die type = value->type;
    PlFeature *feature = pl_feature_new(name, value->origin);
    g_array_append_val(feature->fields, field);
    if (pl_type_kind(&type) == PL_KIND_ENUM && dwarf_haschildren(&type) > 0)
        feature->enumerators = enumerators_of(&type, &field);
    return pl_builder_accept(builder, feature);
}

static gboolean is_character(Dwarf_Die *type, gboolean may_be_unsigned)
{
    const char *name = pl_type_kind(type) == PL_KIND_NUMBER ? dwarf_diename(type) : NULL;
    return name && (g_str_equal(name, "char") || g_str_equal(name, "char8_t") ||
                    (may_be_unsigned && g_str_equal(name, "unsigned char")));
}

gboolean pl_add_text_feature(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    Dwarf_Die type = value->type, element;
    PlKind kind = pl_type_kind(&type);
    if ((kind != PL_KIND_POINTER && kind != PL_KIND_ARRAY) || !pl_type_of(&type, &element))
        return FALSE;
    /* Unsigned characters are text where they are constant, and otherwise mostly a buffer. */
    Dwarf_Die qualified;
    gboolean is_constant =
        pl_die_follow(&type, DW_AT_type, &qualified) && dwarf_tag(&qualified) == DW_TAG_const_type;
    if (!is_character(&element, kind == PL_KIND_POINTER && is_constant))
        return FALSE;

    PlValue text = *value;
    if (kind == PL_KIND_POINTER ? !pl_value_follow(builder, value, &text) : value->piece_count)
        return FALSE;
    uint64_t room = kind == PL_KIND_ARRAY ? pl_type_length(&type) : 0;
    PlRead read = { .kind = PL_READ_TEXT, .offset = text.offset, .limit = room > 1 ? room : PL_MAX_TEXT };
    PlDraft length = pl_draft(builder, read, text.address, text.address);
    return pl_builder_accept_field(builder, name, value->origin | PL_ORIGIN_LENGTH,
                                   pl_field_of(length, PL_UNSIGNED, 1));
}

gboolean pl_add_sum_feature(PlPlanBuilder *builder, const PlValue *array, const char *name)
{
    Dwarf_Die type = array->type;
    PlValue element;
    PlField field;
    uint64_t count = pl_type_kind(&type) == PL_KIND_ARRAY ? pl_type_length(&type) : 0;
    if (!count || !pl_value_element(array, 0, &element) || pl_type_kind(&element.type) != PL_KIND_NUMBER ||
        !pl_value_number(builder, &element, &field))
        return FALSE;
    if (field.encoding <= PL_SIGNED && !array->piece_count) {
        PlRead read = { .kind = field.encoding == PL_SIGNED ? PL_READ_SIGNED_SUM : PL_READ_SUM,
                        .size = pl_type_size(&element.type),
                        .offset = array->offset,
                        .limit = count };
        return count <= MOST_SUMMED_INTEGERS && read.size <= sizeof(uint64_t) &&
               pl_builder_accept_field(
                   builder, name, array->origin | PL_ORIGIN_SUM,
                   pl_field_of(pl_draft(builder, read, array->address, array->address), field.encoding, 1));
    }
    g_autoptr(PlFeature) feature = pl_feature_new(name, array->origin | PL_ORIGIN_SUM);
    for (uint64_t i = 0; i < count; i++) {
        if (count > MOST_SUMMED_REALS || !pl_value_element(array, i, &element) ||
            !pl_value_number(builder, &element, &field))
            return FALSE;
        g_array_append_val(feature->fields, field);
    }
    return pl_builder_accept(builder, g_steal_pointer(&feature));
}

static gboolean integer_of(PlPlanBuilder *builder, const PlValue *value, PlField *field)
{
    Dwarf_Die type = value->type;
    return pl_type_kind(&type) == PL_KIND_NUMBER && pl_type_encoding(&type) != DW_ATE_boolean &&
           pl_value_number(builder, value, field) && field->encoding <= PL_SIGNED;
}

/* The size of what @value points to, and the address; 0 if it is no pointer or iterator. */
static uint64_t cursor_of(PlPlanBuilder *builder, const PlValue *value, PlValue *element, PlDraft *address)
{
    Dwarf_Die type = value->type;
    *element = (PlValue){ 0 };
    if (pl_type_kind(&type) == PL_KIND_POINTER && !pl_type_of(&type, &element->type) &&
        pl_value_address(builder, value, 0, address))
        return 1;
    const char *name = dwarf_diename(&type);
    gboolean is_iterator = name && g_str_has_prefix(name, "__");
    if ((pl_type_kind(&type) != PL_KIND_POINTER && !is_iterator) || !pl_value_follow(builder, value, element))
        return 0;
    *address = element->address;
    return pl_type_size(&element->type);
}

gboolean pl_add_distance_feature(PlPlanBuilder *builder, const PlValue *first, const PlValue *last,
                                 const char *name)
{
    PlField from, to;
    g_autoptr(PlFeature) feature = pl_feature_new(name, first->origin | last->origin | PL_ORIGIN_DISTANCE);
    if (integer_of(builder, first, &from) && integer_of(builder, last, &to)) {
        from.factor = -1;
        g_array_append_val(feature->fields, from);
        g_array_append_val(feature->fields, to);
        return pl_builder_accept(builder, g_steal_pointer(&feature));
    }
    PlValue a, b;
    PlDraft start, end;
    uint64_t size = cursor_of(builder, first, &a, &start);
    if (!size || !cursor_of(builder, last, &b, &end) || a.type.addr != b.type.addr)
        return FALSE;
    PlDraft elements = pl_draft(builder, (PlRead){ .kind = PL_READ_DISTANCE, .limit = size }, start, end);
    PlField field = pl_field_of(elements, PL_UNSIGNED, 1);
    g_array_append_val(feature->fields, field);
    return pl_builder_accept(builder, g_steal_pointer(&feature));
}

gboolean pl_add_class_feature(PlPlanBuilder *builder, const PlValue *record, const char *name)
{
    Dwarf_Die type = record->type;
    PlDraft vtable;
    if (pl_type_kind(&type) != PL_KIND_RECORD || !pl_type_has_vtable(builder->debug, &type) ||
        !pl_value_address(builder, record, 0, &vtable))
        return FALSE;
    PlFeature *feature = pl_feature_new(name, record->origin | PL_ORIGIN_TYPE);
    PlField field =
        pl_field_of(pl_draft(builder, (PlRead){ .kind = PL_READ_LOCATE }, vtable, vtable), PL_UNSIGNED, 1);
    g_array_append_val(feature->fields, field);
    feature->is_vtable = TRUE;
    return pl_builder_accept(builder, feature);
}
