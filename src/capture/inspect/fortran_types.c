#include "capture/inspect/fortran_types.h"

#include "capture/inspect/array_descriptors.h"
#include "capture/inspect/live_members.h"
#include "capture/inspect/vtables.h"

#include <string.h>

static gboolean is_hidden(const char *name)
{
    return name && (*name == '_' || *name == '.');
}

static gboolean is_reference(Dwarf_Die *pointer)
{
    (void)pointer;
    return TRUE;
}

/* Strings */

/* Gives a string, or a pointer to one, the @length that gfortran keeps apart from it. */
static void attach_length(PlPlanBuilder *builder, PlValue *text, PlValue length)
{
    Dwarf_Die type = text->type;
    PlDraft word, data = text->address;
    gboolean is_pointer = pl_type_kind(&type) == PL_KIND_POINTER;
    if ((is_pointer && (!pl_type_of(&type, &type) || !pl_value_address(builder, text, 0, &data))) ||
        pl_type_kind(&type) != PL_KIND_STRING || pl_type_size(&type) || (!is_pointer && text->piece_count) ||
        !pl_value_address(builder, &length, 0, &word))
        return;
    if (pl_type_kind(&length.type) == PL_KIND_POINTER)
        word = pl_draft_load(builder, word, 0, PL_WORD);
    text->length = pl_draft_if_present(builder, word, pl_draft_unless_null(builder, data));
    text->has_length = TRUE;
}

static gboolean add_length(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    return value->has_length ? pl_builder_accept_field(builder, name, value->origin | PL_ORIGIN_LENGTH,
                                                       pl_field_of(value->length, PL_SIGNED, 1))
                             : pl_add_size_feature(builder, value, 0, name);
}

/* A single character is a switch, as LAPACK's UPLO and TRANS are. */
static gboolean add_letter(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    Dwarf_Die type = value->type;
    PlField field;
    if (pl_type_kind(&type) != PL_KIND_STRING || pl_type_size(&type) != 1 ||
        !pl_value_bytes(builder, value, 0, 1, &field))
        return FALSE;
    g_autoptr(GHashTable) letters = pl_enumerators_new();
    for (int letter = '!'; letter <= '~'; letter++)
        if (g_ascii_isalpha(letter))
            pl_enumerators_add(letters, letter, (char[]){ (char)letter, '\0' });
    return pl_builder_accept_label(builder, name, value->origin, field, letters);
}

static gboolean adjust_member(PlPlanBuilder *builder, const PlValue *record, PlMember *member)
{
    g_autofree char *name = member->name ? g_strdup_printf("_%s_length", member->name) : NULL;
    PlValue length;
    if (name && pl_type_kind(&member->value.type) == PL_KIND_POINTER &&
        pl_value_field(builder, record, name, &length))
        attach_length(builder, &member->value, length);
    return !is_hidden(member->name);
}

/* `_name` is the length of the string `name`, or says whether an optional one that is passed by value is
 * there. */
static void attach_hidden(PlPlanBuilder *builder, PlRoot *parameter, PlRoot *hidden)
{
    PlField is_present;
    if (pl_type_encoding(&hidden->value.type) != DW_ATE_boolean) {
        attach_length(builder, &parameter->value, hidden->value);
    } else if (pl_value_number(builder, &hidden->value, &is_present)) {
        uint64_t bit = 1ULL << is_present.first_bit;
        pl_value_guard(builder, &parameter->value,
                       (PlRead){ .kind = PL_READ_IF_BITS, .limit = bit, .offset = bit }, is_present.read);
    }
}

static void adjust_parameters(PlPlanBuilder *builder, GArray *parameters)
{
    for (guint i = parameters->len; i--;) {
        PlRoot *hidden = &g_array_index(parameters, PlRoot, i);
        if (!is_hidden(hidden->name))
            continue;
        for (PlRoot *parameter = hidden - i; parameter < hidden; parameter++)
            if (g_str_equal(parameter->name, hidden->name + 1))
                attach_hidden(builder, parameter, hidden);
        g_array_remove_index(parameters, i);
    }
}

/* Polymorphism. `class(t)` is a record of _data and _vptr. A vtable leads by _def_init to its own type, and
 * by _extends to the vtable of the parent, which is also the type's first component. */

static gboolean is_class(PlDebug *debug, Dwarf_Die *type)
{
    (void)debug;
    const char *name = dwarf_diename(type);
    return name && g_str_has_prefix(name, "__class_");
}

static gboolean target_of_member(Dwarf_Die *record, const char *name, Dwarf_Die *target)
{
    Dwarf_Die member, pointer;
    return pl_type_member(record, name, &member) && pl_type_of(&member, &pointer) &&
           pl_type_of(&pointer, target);
}

static gboolean follow(PlPlanBuilder *builder, const PlValue *record, PlValue *target)
{
    Dwarf_Die type = record->type;
    PlValue data;
    if (!is_class(builder->debug, &type) || !pl_value_field(builder, record, "_data", &data))
        return FALSE;
    *target = pl_type_has_descriptor(&data.type) ? data : (PlValue){ 0 };
    return target->type.addr ||
           (pl_type_of(&data.type, &target->type) && pl_value_address(builder, &data, 0, &target->address));
}

static gboolean has_same_name(Dwarf_Die *a, Dwarf_Die *b)
{
    return g_strcmp0(dwarf_diename(a), dwarf_diename(b)) == 0;
}

static gboolean is_unlimited(Dwarf_Die *vtable_type)
{
    return g_strcmp0(dwarf_diename(vtable_type), "__vtype__STAR") == 0;
}

/* @base is the type of a vtable too. That of a type with no parent extends itself. */
static gboolean extends(Dwarf_Die *variable, Dwarf_Die *base, PlVtable *vtable)
{
    Dwarf_Die ancestor, type;
    if (!g_str_has_prefix(dwarf_diename(variable), "__vtab_") || !pl_type_of(variable, &ancestor) ||
        !target_of_member(&ancestor, "_def_init", &type) || pl_type_kind(&type) != PL_KIND_RECORD ||
        !dwarf_diename(&type))
        return FALSE;
    for (unsigned depth = 0; !is_unlimited(base) && !has_same_name(&ancestor, base); depth++)
        if (depth == PL_MOST_NESTING || !target_of_member(&ancestor, "_extends", &ancestor))
            return FALSE;
    vtable->type = type;
    vtable->name = g_strdup(dwarf_diename(&type));
    return TRUE;
}

static const PlVtables *vtables_of(PlPlanBuilder *builder, const PlValue *value, PlDraft *pointer)
{
    Dwarf_Die type = value->type, base;
    PlValue member;
    return is_class(builder->debug, &type) && target_of_member(&type, "_vptr", &base) &&
                   pl_value_field(builder, value, "_vptr", &member) &&
                   pl_value_address(builder, &member, 0, pointer)
               ? pl_vtables_of(builder->debug, &base, extends)
               : NULL;
}

static gboolean add_type(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    PlDraft pointer;
    const PlVtables *vtables = vtables_of(builder, value, &pointer);
    return vtables && pl_vtables_add_label(builder, vtables, pointer, value->origin, name);
}

/* The components that @object has beyond those of @declared. */
static void add_extensions(PlPlanBuilder *builder, PlValue object, Dwarf_Die *declared, GArray *members)
{
    for (unsigned depth = 0; depth < PL_MOST_NESTING && !has_same_name(&object.type, declared); depth++) {
        PlValue parent = { 0 };
        PL_EACH_CHILD (part, &object.type) {
            PlMember member;
            if (!pl_member_of(builder, &object, &part, &member))
                continue;
            if (parent.type.addr)
                g_array_append_val(members, member);
            else
                parent = member.value;
        }
        if (!parent.type.addr)
            return;
        object = parent;
    }
}

static void add_dynamic_members(PlPlanBuilder *builder, const PlValue *value, GArray *members)
{
    PlDraft pointer;
    PlValue declared;
    const PlVtables *vtables = vtables_of(builder, value, &pointer);
    if (!vtables || !follow(builder, value, &declared) || pl_type_kind(&declared.type) != PL_KIND_RECORD)
        return;
    for (guint i = 0; i < vtables->all->len; i++) {
        const PlVtable *vtable = &g_array_index(vtables->all, PlVtable, i);
        PlValue object = { .type = vtable->type, .address = declared.address, .origin = value->origin };
        pl_vtable_guard(builder, &object, vtable, pointer);
        if (object.type.addr)
            add_extensions(builder, object, &declared.type, members);
    }
}

const PlDialect pl_fortran_dialect = {
    .is_opaque = is_class,
    .add_length = add_length,
    .add_type = add_type,
    .add_label = add_letter,
    .follow = follow,
    .add_dynamic_members = add_dynamic_members,
    .is_reference = is_reference,
    .adjust_member = adjust_member,
    .adjust_parameters = adjust_parameters,
    .is_like_fortran = TRUE,
};
