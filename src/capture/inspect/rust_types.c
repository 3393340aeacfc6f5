#include "capture/inspect/rust_types.h"

#include "capture/inspect/live_members.h"
#include "capture/inspect/source.h"
#include "capture/inspect/traced_location.h"
#include "capture/inspect/vtables.h"
#include "capture/languages/rows.h"

#include <string.h>

enum { MOST_WRAPPERS = 8 };

static gboolean is_in_library(PlDebug *debug, Dwarf_Die *type)
{
    return pl_type_kind(type) == PL_KIND_RECORD &&
           pl_language_has_library_scope(&pl_rust, pl_debug_outermost_scope(debug, type));
}

static PlLibraryType library_type_of(PlDebug *debug, Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return name && is_in_library(debug, type) ? pl_language_library_type(&pl_rust, name, strcspn(name, "<"))
                                              : (PlLibraryType){ 0 };
}

/* A pointer to a slice or a trait object is a record outside any crate, whose second word has this name. */
static gboolean is_wide_pointer(PlDebug *debug, Dwarf_Die *type, const char *second_word)
{
    Dwarf_Die member;
    return !pl_debug_outermost_scope(debug, type) && pl_type_member(type, second_word, &member);
}

static gboolean is_enum(Dwarf_Die *type)
{
    Dwarf_Die variant_part;
    return pl_type_variant_part(type, &variant_part);
}

static gboolean is_opaque(PlDebug *debug, Dwarf_Die *type)
{
    if (!is_in_library(debug, type))
        return is_wide_pointer(debug, type, "length") || is_wide_pointer(debug, type, "vtable");
    PlTypeFamily family = library_type_of(debug, type).family;
    return family ? family != PL_FAMILY_PAIR : !is_enum(type);
}

static gboolean is_reference(Dwarf_Die *pointer)
{
    const char *name = dwarf_diename(pointer);
    return name && *name != '*';
}

/* Markers and allocators take no room, and do not count. */
static gboolean sole_field(Dwarf_Die *record, Dwarf_Die *field)
{
    guint count = 0;
    PL_EACH_CHILD (part, record) {
        Dwarf_Die type;
        if (pl_type_is_part(&part) && pl_type_of(&part, &type) && pl_type_size(&type) && count++ == 0)
            *field = part;
    }
    return count == 1;
}

static gboolean unwrap(PlPlanBuilder *builder, const PlValue *record, PlValue *content)
{
    Dwarf_Die type = record->type, field;
    PlLibraryType known = library_type_of(builder->debug, &type);
    PlOrigin origin = record->origin;
    if (dwarf_tag(&type) != DW_TAG_structure_type || !is_in_library(builder->debug, &type))
        return FALSE;
    gboolean is_found;
    if (known.family == PL_FAMILY_OPTIONAL)
        is_found = pl_member_named(builder, record, known.member, content);
    else
        is_found =
            (!known.family || known.family == PL_FAMILY_ADAPTOR) &&
            ((known.member && pl_type_member(&type, known.member, &field)) || sole_field(&type, &field)) &&
            pl_value_part(builder, record, &field, content);
    if (is_found)
        content->origin = origin;
    return is_found;
}

/* The word in the member @name of @record, behind any wrappers such as NonNull. */
static gboolean word_in(PlPlanBuilder *builder, const PlValue *record, const char *name, PlDraft *word)
{
    PlValue member;
    return pl_value_field(builder, record, name, &member) && pl_type_size(&member.type) == PL_WORD &&
           pl_value_address(builder, &member, 0, word);
}

static gboolean accept_length(PlPlanBuilder *builder, const PlValue *value, const char *name, PlDraft length)
{
    return pl_builder_accept_field(builder, name, value->origin | PL_ORIGIN_LENGTH,
                                   pl_field_of(length, PL_UNSIGNED, 1));
}

static uint64_t element_size(Dwarf_Die container)
{
    Dwarf_Die element;
    return pl_type_argument(&container, 0, &element) ? pl_type_size(&element) : 0;
}

/* Older versions of VecDeque keep no length, but two positions in a ring. */
static gboolean add_ring_length(PlPlanBuilder *builder, const PlValue *deque, const char *name)
{
    PlDraft head, tail, capacity;
    PlValue buffer;
    if (!element_size(deque->type) || !word_in(builder, deque, "head", &head) ||
        !word_in(builder, deque, "tail", &tail) || !pl_value_field(builder, deque, "buf", &buffer) ||
        !word_in(builder, &buffer, "cap", &capacity))
        return FALSE;
    PlDraft ahead = pl_draft_add(builder, head, tail, -1);
    PlRead unless_negative = { .kind = PL_READ_IF_WITHIN, .limit = G_MAXINT64 };
    return accept_length(builder, deque, name, pl_draft(builder, unless_negative, ahead, ahead)) &&
           accept_length(builder, deque, name, pl_draft_add(builder, ahead, capacity, 1));
}

/* The elements that an iterator over a slice or a Vec has left. */
static gboolean add_remainder(PlPlanBuilder *builder, const PlValue *iterator, const char *name)
{
    PlDraft start, end;
    PlRead elements = { .kind = PL_READ_DISTANCE, .limit = element_size(iterator->type) };
    return elements.limit && word_in(builder, iterator, "ptr", &start) &&
           (word_in(builder, iterator, "end", &end) || word_in(builder, iterator, "end_or_len", &end)) &&
           accept_length(builder, iterator, name, pl_draft(builder, elements, start, end));
}

static gboolean add_own_length(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    Dwarf_Die type = value->type;
    PlLibraryType known = library_type_of(builder->debug, &type);
    PlDraft length;
    if (known.family == PL_FAMILY_ITERATOR)
        return add_remainder(builder, value, name);
    const char *member = known.family == PL_FAMILY_COUNTED || known.family == PL_FAMILY_DEQUE ? known.member
                         : is_wide_pointer(builder->debug, &type, "length")                   ? "length"
                                                                                              : NULL;
    if (member && word_in(builder, value, member, &length))
        return accept_length(builder, value, name, length);
    return known.family == PL_FAMILY_DEQUE && add_ring_length(builder, value, name);
}

/* That of a Cow is the length of whichever variant is live. */
static gboolean add_length(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    Dwarf_Die type = value->type;
    if (pl_type_kind(&type) != PL_KIND_RECORD)
        return FALSE;
    if (library_type_of(builder->debug, &type).family != PL_FAMILY_VIEW)
        return add_own_length(builder, value, name);
    g_autoptr(GArray) variants = pl_variants(builder, value);
    gboolean is_added = FALSE;
    for (guint i = 0; i < variants->len; i++) {
        PlValue *content = &g_array_index(variants, PlMember, i).value;
        content->origin = value->origin;
        for (unsigned depth = 0; depth < MOST_WRAPPERS && unwrap(builder, content, content);)
            depth++;
        is_added |= add_own_length(builder, content, name);
    }
    return is_added;
}

/* Trait objects */

static gboolean is_trait(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return name && g_str_has_prefix(name + (*name == '('), "dyn ");
}

static gboolean last_field(Dwarf_Die *record, Dwarf_Die *field)
{
    guint count = 0;
    PL_EACH_CHILD (part, record)
        if (pl_type_is_part(&part) && ++count)
            *field = part;
    return count > 0;
}

/* From a trait to which `pointer` leads, perhaps as the last field of an Rc's block or of a RefCell. */
typedef struct {
    PlDraft pointer, vtable;
    Dwarf_Die trait;
    guint depth;
    uint64_t offsets[MOST_WRAPPERS]; /* of each field on the way, if the object were aligned to a byte */
    const PlVtables *vtables;
} TraitObject;

/* They are called "<TYPE as TRAIT>::{vtable}", and a trait "dyn TRAIT" or "(dyn TRAIT + Send)". */
static gboolean implements(Dwarf_Die *variable, Dwarf_Die *trait, PlVtable *vtable)
{
    const char *name = dwarf_diename(variable), *path = strchr(dwarf_diename(trait), ' ') + 1;
    if (!g_str_has_suffix(name, "::{vtable}"))
        return FALSE;
    g_autofree char *middle = g_strdup_printf(" as %.*s", (int)strcspn(path, "< )"), path);
    const char *end = g_strrstr(name, middle);
    Dwarf_Die type;
    if (!end || end == name || !strchr("<>", end[strlen(middle)]) || !pl_type_of(variable, &type) ||
        !pl_die_follow(&type, DW_AT_containing_type, &vtable->type))
        return FALSE;
    vtable->name = g_strndup(name + 1, end - name - 1);
    return TRUE;
}

static gboolean read_trait_object(PlPlanBuilder *builder, const PlValue *value, TraitObject *object)
{
    Dwarf_Die type = value->type, field;
    *object = (TraitObject){ 0 };
    if (!is_wide_pointer(builder->debug, &type, "vtable") ||
        !word_in(builder, value, "vtable", &object->vtable) || !pl_type_member(&type, "pointer", &field) ||
        !pl_type_of(&field, &type) || !pl_type_of(&type, &object->trait))
        return FALSE;
    for (PlPosition position; !is_trait(&object->trait); object->offsets[object->depth++] = position.offset)
        if (object->depth == MOST_WRAPPERS || !last_field(&object->trait, &field) ||
            !pl_type_position(&field, &position) || !pl_type_of(&field, &object->trait))
            return FALSE;
    object->vtables = pl_vtables_of(builder->debug, &object->trait, implements);
    return TRUE;
}

static gboolean add_type(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    TraitObject object;
    return read_trait_object(builder, value, &object) &&
           pl_vtables_add_label(builder, object.vtables, object.vtable, value->origin, name);
}

static void add_dynamic_members(PlPlanBuilder *builder, const PlValue *value, GArray *members)
{
    TraitObject object;
    if (!read_trait_object(builder, value, &object) || !word_in(builder, value, "pointer", &object.pointer))
        return;
    for (guint i = 0; i < object.vtables->all->len; i++) {
        PlVtable vtable = g_array_index(object.vtables->all, PlVtable, i);
        if (!vtable.type.addr || pl_type_kind(&vtable.type) != PL_KIND_RECORD)
            continue;
        PlMember member = { .value = {
                                .type = vtable.type, .address = object.pointer, .origin = value->origin } };
        uint64_t alignment = MAX(pl_die_number(&vtable.type, DW_AT_alignment, 1), 1);
        for (guint k = 0; k < object.depth; k++)
            member.value.offset += (object.offsets[k] + alignment - 1) / alignment * alignment;
        pl_vtable_guard(builder, &member.value, &vtable, object.vtable);
        g_array_append_val(members, member);
    }
}

/* Names */

/* A variant such as `Polygon(Vec<f64>)` stands for its one field. */
static gboolean adjust_member(PlPlanBuilder *builder, const PlValue *record, PlMember *member)
{
    Dwarf_Die type = record->type, first, second;
    if (is_enum(&type) && pl_type_member(&member->value.type, "__0", &first) &&
        !pl_type_member(&member->value.type, "__1", &second))
        return pl_value_part(builder, &member->value, &first, &member->value);
    if (member->name && g_str_has_prefix(member->name, "__") && g_ascii_isdigit(member->name[2]))
        member->name += strlen("__");
    else if (member->name && g_str_has_prefix(member->name, "_ref__")) /* A closure borrows it. */
        member->name += strlen("_ref__");
    return TRUE;
}

/* What a closure captured lies behind its first parameter, which has no name and is often not described. It
 * is also among the variables, but once LLVM 14 has optimised, their locations are wrong. */
static void adjust_parameters(PlPlanBuilder *builder, GArray *parameters)
{
    const char *function = dwarf_diename(&builder->function);
    if (!function || !g_str_has_prefix(function, "{closure"))
        return;
    guint declared = parameters->len;
    gboolean is_unoptimised = pl_source_is_unoptimised(&builder->function);
    PL_EACH_CHILD (variable, &builder->function) {
        PlRoot captured = { .die = variable };
        uint32_t registers = 0;
        if (is_unoptimised && dwarf_tag(&variable) == DW_TAG_variable && dwarf_diename(&variable) &&
            pl_type_of(&variable, &captured.value.type) &&
            pl_location_traced(builder, &variable, &captured.value, &registers)) {
            captured.name = g_strdup(dwarf_diename(&variable));
            g_array_append_val(parameters, captured);
        }
    }
    PlRoot *first = declared ? &g_array_index(parameters, PlRoot, 0) : NULL;
    if (!first || !g_str_equal(first->name, "arg1"))
        return;
    g_free(first->name);
    first->name = g_strdup("closure");
    if (parameters->len > declared)
        g_array_remove_index(parameters, 0);
}

const PlDialect pl_rust_dialect = {
    .is_opaque = is_opaque,
    .add_length = add_length,
    .add_type = add_type,
    .add_label = pl_add_variant_feature,
    .unwrap = unwrap,
    .add_dynamic_members = add_dynamic_members,
    .is_reference = is_reference,
    .adjust_member = adjust_member,
    .adjust_parameters = adjust_parameters,
};
