#include "capture/inspect/union_use.h"

#include "capture/x86_64/abi.h"

enum { MOST_STEPS = 1 << 16 };

typedef struct {
    PlDebug *debug;
    gboolean follows_pointers;
    unsigned steps_left;
} Fitting;

static gboolean fits_target(Fitting *fitting, Dwarf_Die type, const PlPointerUse *pointer);

static gboolean fits_scalar(Fitting *fitting, Dwarf_Die *type, const PlPointerUse *load)
{
    Dwarf_Die target;
    PlKind kind = pl_type_kind(type);
    if (kind == PL_KIND_POINTER || kind == PL_KIND_REFERENCE)
        return load->integer_widths == PL_WORD && !load->real_widths && !load->is_number &&
               (!fitting->follows_pointers || !pl_type_of(type, &target) ||
                fits_target(fitting, target, load));
    if (pl_type_encoding(type) == DW_ATE_float)
        return load->real_widths == pl_type_size(type) && !load->integer_widths;
    /* In `array[i]` the index can look like the pointer. */
    return load->integer_widths == pl_type_size(type) && !load->real_widths &&
           (!load->fields || load->is_number || load->integer_widths < PL_WORD);
}

/* Whether what lies @offset bytes into @type would be read as @load is. */
static gboolean fits_load(Fitting *fitting, Dwarf_Die type, uint64_t offset, const PlPointerUse *load,
                          unsigned depth)
{
    Dwarf_Die inner;
    if (!fitting->steps_left || depth > PL_MOST_NESTING || !pl_type_complete(fitting->debug, &type) ||
        offset >= pl_type_size(&type))
        return FALSE;
    fitting->steps_left--;
    if (pl_type_kind(&type) == PL_KIND_ARRAY)
        return pl_type_of(&type, &inner) && pl_type_size(&inner) &&
               fits_load(fitting, inner, offset % pl_type_size(&inner), load, depth + 1);
    if (pl_type_kind(&type) != PL_KIND_RECORD)
        return !offset && fits_scalar(fitting, &type, load);
    PL_EACH_CHILD (part, &type) {
        PlPosition position;
        if (!pl_type_is_part(&part) || !pl_type_position(&part, &position) || position.offset > offset ||
            !pl_type_of(&part, &inner))
            continue;
        if (position.bits ? 8 * (offset - position.offset) < position.first_bit + position.bits
                          : fits_load(fitting, inner, offset - position.offset, load, depth + 1))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_typed_load(const PlPointerUse *field)
{
    return field->integer_widths || field->real_widths;
}

/* Whether an array of @type would explain each load through @pointer. An unknown type could. */
static gboolean fits_target(Fitting *fitting, Dwarf_Die type, const PlPointerUse *pointer)
{
    if (!pointer->fields || !pl_type_complete(fitting->debug, &type) || !pl_type_size(&type))
        return TRUE;
    GHashTableIter each;
    g_hash_table_iter_init(&each, pointer->fields);
    for (gpointer key, field; g_hash_table_iter_next(&each, &key, &field);)
        if ((gssize)GPOINTER_TO_SIZE(key) >= 0 && is_typed_load(field) &&
            !fits_load(fitting, type, GPOINTER_TO_SIZE(key) % pl_type_size(&type), field, 0))
            return FALSE;
    return TRUE;
}

/* Whether @type, if it lay @start bytes from @pointer, would explain each load from the @size bytes there. */
static gboolean fits_loads(Fitting *fitting, Dwarf_Die type, const PlPointerUse *pointer, int64_t start,
                           uint64_t size)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, pointer->fields);
    for (gpointer key, field; g_hash_table_iter_next(&each, &key, &field);) {
        uint64_t offset = GPOINTER_TO_SIZE(key) - start;
        if (offset < size && is_typed_load(field) && !fits_load(fitting, type, offset, field, 0))
            return FALSE;
    }
    return TRUE;
}

static gboolean has_own_load(const PlPointerUse *pointer, int64_t start, uint64_t size)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, pointer->fields);
    for (gpointer key, field; g_hash_table_iter_next(&each, &key, &field);)
        if (GPOINTER_TO_SIZE(key) - start < size && is_typed_load(field) && !((PlPointerUse *)field)->depth)
            return TRUE;
    return FALSE;
}

/* Members of one type are names for the same value, and count once. */
static guint count_fitting(Fitting *fitting, const PlValue *value, const PlPointerUse *pointer,
                           Dwarf_Die *first)
{
    Dwarf_Die union_type = value->type, type, first_type = { 0 };
    guint count = 0;
    PL_EACH_CHILD (member, &union_type) {
        if (!pl_type_is_part(&member) || !pl_type_of(&member, &type) || type.addr == first_type.addr ||
            !fits_loads(fitting, type, pointer, value->offset, pl_type_size(&union_type)) || count++)
            continue;
        *first = member;
        first_type = type;
    }
    return count;
}

gboolean pl_union_member_in_use(PlPlanBuilder *builder, const PlValue *value, Dwarf_Die *member)
{
    Dwarf_Die type = value->type;
    const PlPointerUse *pointer = value->piece_count ? NULL : pl_draft_use(builder, value->address);
    if (!pointer || !pointer->fields || !has_own_load(pointer, value->offset, pl_type_size(&type)))
        return FALSE;
    Fitting fitting = { builder->debug, FALSE, MOST_STEPS };
    guint count = count_fitting(&fitting, value, pointer, member);
    /* Pointers differ only in what they lead to. */
    fitting.follows_pointers = TRUE;
    if (count > 1)
        count = count_fitting(&fitting, value, pointer, member);
    return count == 1 && fitting.steps_left;
}
