#include "capture/inspect/casts.h"

#include "capture/inspect/location.h"
#include "capture/x86_64/abi.h"

enum { MOST_LOCATIONS = 64, MOST_SCOPE_DEPTH = 4 };

typedef struct {
    PlRange range;
    int in_register; /* or -1 */
    gboolean in_frame;
    int64_t frame_offset; /* from the frame pointer */
} Location;

static GArray *locations_of(PlPlanBuilder *builder, Dwarf_Die *variable)
{
    GArray *locations = g_array_new(FALSE, FALSE, sizeof(Location));
    Dwarf_Attribute attribute;
    Dwarf_Addr base;
    Dwarf_Op *ops;
    size_t count;
    Location location;
    if (!dwarf_attr(variable, DW_AT_location, &attribute))
        return locations;
    for (ptrdiff_t next = 0; locations->len < MOST_LOCATIONS &&
                             (next = dwarf_getlocations(&attribute, next, &base, &location.range.start,
                                                        &location.range.end, &ops, &count)) > 0;) {
        if (count != 1)
            continue;
        location.in_register = pl_location_op_register(ops);
        location.in_frame = ops->atom == DW_OP_fbreg;
        location.frame_offset =
            ops->number + (pl_location_frame_is_call_frame(&builder->function) ? PL_FRAME_POINTER_OFFSET : 0);
        g_array_append_val(locations, location);
    }
    return locations;
}

/* Optimised code keeps both in one register; unoptimised code copies one to the other. */
static gboolean hold_same_value(const PlPlanBuilder *builder, const Location *parameter,
                                const Location *local)
{
    if (parameter->in_register >= 0)
        return parameter->in_register == local->in_register &&
               MAX(parameter->range.start, local->range.start) < MIN(parameter->range.end, local->range.end);
    const GArray *copies = builder->scan->frame_copies;
    for (guint i = 0; parameter->in_frame && local->in_frame && i < copies->len; i++) {
        PlFrameCopy copy = g_array_index(copies, PlFrameCopy, i);
        if (copy.from == parameter->frame_offset && copy.to == local->frame_offset)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_copy_of(PlPlanBuilder *builder, Dwarf_Die *local, Dwarf_Die parameter)
{
    g_autoptr(GArray) ours = locations_of(builder, local), theirs = locations_of(builder, &parameter);
    for (guint i = 0; i < ours->len; i++)
        for (guint k = 0; k < theirs->len; k++)
            if (hold_same_value(builder, &g_array_index(theirs, Location, k),
                                &g_array_index(ours, Location, i)))
                return TRUE;
    return FALSE;
}

/* The name that the source gives to what @pointer points to, a typedef's for choice. */
static const char *pointee_name(Dwarf_Die *pointer)
{
    Dwarf_Die type = *pointer;
    for (unsigned depth = 0; depth < PL_MOST_NESTING && pl_die_follow(&type, DW_AT_type, &type); depth++)
        if (dwarf_diename(&type))
            return dwarf_diename(&type);
    return NULL;
}

static void add_cast(const PlRoot *parameter, Dwarf_Die *pointer, GArray *roots)
{
    g_autofree char *name = g_strdup_printf("((%s *)%s)", pointee_name(pointer), parameter->name);
    for (guint i = 0; i < roots->len; i++)
        if (g_str_equal(g_array_index(roots, PlRoot, i).name, name))
            return;
    PlRoot cast = { .name = g_steal_pointer(&name), .value = parameter->value };
    cast.value.type = *pointer;
    cast.value.origin |= PL_ORIGIN_CAST | PL_ORIGIN_FIELD;
    g_array_append_val(roots, cast);
}

static void search_scope(PlPlanBuilder *builder, Dwarf_Die *scope, const PlRoot *parameter, GArray *roots,
                         unsigned depth)
{
    Dwarf_Die parameter_type = parameter->value.type, original = { 0 };
    pl_type_of(&parameter_type, &original);
    PL_EACH_CHILD (child, scope) {
        Dwarf_Die pointer, pointee;
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MOST_SCOPE_DEPTH)
            search_scope(builder, &child, parameter, roots, depth + 1);
        else if (dwarf_tag(&child) == DW_TAG_variable && pl_type_of(&child, &pointer) &&
                 pl_type_kind(&pointer) == PL_KIND_POINTER && pl_type_of(&pointer, &pointee) &&
                 pointee.addr != original.addr && pointee_name(&pointer) &&
                 is_copy_of(builder, &child, parameter->die))
            add_cast(parameter, &pointer, roots);
    }
}

void pl_casts_find(PlPlanBuilder *builder, const GArray *parameters, GArray *roots)
{
    for (guint i = 0; i < parameters->len; i++) {
        const PlRoot *parameter = &g_array_index(parameters, PlRoot, i);
        Dwarf_Die type = parameter->value.type;
        if (parameter->die.addr && pl_type_kind(&type) == PL_KIND_POINTER)
            search_scope(builder, &builder->function, parameter, roots, 0);
    }
}
