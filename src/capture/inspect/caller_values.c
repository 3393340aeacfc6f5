#include "capture/inspect/caller_values.h"

#include "capture/inspect/location.h"
#include "capture/inspect/scalars.h"
#include "capture/x86_64/call_sites.h"

enum { MOST_STEPS_BACK = 6 };

typedef struct {
    uint64_t address;
    Dwarf_Die function;
    GArray *approach;
} Call;

struct PlCallers {
    GArray *calls; /* Call */
};

/* A register, or the memory at an offset from it, just before the instruction at an address. */
typedef struct {
    unsigned number;
    gboolean is_memory;
    int64_t offset;
    uint64_t address;
} Place;

static void call_clear(gpointer call)
{
    g_array_unref(((Call *)call)->approach);
}

PlCallers *pl_callers_find(PlBinary *binary, uint64_t entry)
{
    GHashTable *index = g_datalist_get_data(&binary->indexes, "call sites");
    if (!index) {
        index = pl_call_sites_index(&binary->image);
        g_datalist_set_data_full(&binary->indexes, "call sites", index, (GDestroyNotify)g_hash_table_unref);
    }
    PlCallers *callers = g_new(PlCallers, 1);
    callers->calls = g_array_new(FALSE, FALSE, sizeof(Call));
    g_array_set_clear_func(callers->calls, call_clear);
    const GArray *sites = g_hash_table_lookup(index, GSIZE_TO_POINTER(entry));
    for (guint i = 0; sites && i < sites->len; i++) {
        Call call = { .address = g_array_index(sites, uint64_t, i) };
        PlRange code = pl_image_extent(&binary->image, call.address);
        if (pl_debug_function(binary->debug, code.start, &call.function) &&
            (call.approach = pl_call_site_approach(&binary->image, code, call.address)))
            g_array_append_val(callers->calls, call);
    }
    return callers;
}

void pl_callers_free(PlCallers *callers)
{
    g_array_unref(callers->calls);
    g_free(callers);
}

guint pl_callers_count(const PlCallers *callers)
{
    return callers->calls->len;
}

/* Whether @place is among the @size bytes that @op locates, and how far into them. */
static gboolean lies_in(Call *call, Place place, const Dwarf_Op *op, uint64_t size, uint64_t *offset)
{
    *offset = place.is_memory ? (uint64_t)place.offset - op->number : 0;
    if (!place.is_memory)
        return pl_location_op_register(op) == (int)place.number;
    return *offset < size &&
           (op->atom == DW_OP_fbreg ? pl_location_frame_register(&call->function) == (int)place.number
                                    : op->atom == DW_OP_breg0 + place.number);
}

static void add_variable(Call *call, Place place, Dwarf_Die *variable, GArray *holders)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    Dwarf_Die type;
    if (!dwarf_attr(variable, DW_AT_location, &attribute) ||
        dwarf_getlocation_addr(&attribute, place.address, &ops, &count, 1) != 1 ||
        !pl_type_of(variable, &type))
        return;
    uint64_t start = 0, offset;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && ops[end].atom != DW_OP_piece)
            end++;
        uint64_t size = end < count ? ops[end].number : pl_type_size(&type);
        if (end == first + 1 && lies_in(call, place, ops + first, size, &offset))
            g_array_append_vals(holders, &(PlHolder){ type, start + offset }, 1);
        start += size;
    }
}

static void add_variables(Call *call, Place place, Dwarf_Die *scope, GArray *holders, unsigned depth)
{
    PL_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(call, place, &child, holders);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                 depth < PL_MOST_NESTING && dwarf_haspc(&child, place.address) == 1)
            add_variables(call, place, &child, holders, depth + 1);
    }
}

static void add_target(PlHolder pointer, int64_t offset, GArray *holders)
{
    g_autoptr(GArray) scalars = pl_scalars_of(&pointer.type);
    for (guint i = 0; i < scalars->len; i++) {
        PlScalar *scalar = &g_array_index(scalars, PlScalar, i);
        PlHolder target = { .offset = offset };
        if (scalar->offset == pointer.offset && scalar->pointer.addr &&
            pl_type_of(&scalar->pointer, &target.type) && target.offset < pl_type_size(&target.type))
            g_array_append_val(holders, target);
    }
}

static void add_holders(Call *call, Place place, GArray *holders, unsigned steps)
{
    if (steps > MOST_STEPS_BACK)
        return;
    guint before = holders->len;
    add_variables(call, place, &call->function, holders, 0);
    if (!place.is_memory) {
        PlDefinition from = pl_call_site_definition(call->approach, place.number, place.address);
        if (from.kind != PL_DEFINED_OTHERWISE)
            add_holders(call,
                        (Place){ from.source, from.kind == PL_DEFINED_BY_LOAD, from.offset, from.address },
                        holders, steps + 1);
    } else if (place.number != PL_DWARF_SP) {
        g_autoptr(GArray) pointers = g_array_new(FALSE, FALSE, sizeof(PlHolder));
        add_holders(call, (Place){ .number = place.number, .address = place.address }, pointers, steps + 1);
        for (guint i = 0; i < pointers->len; i++)
            if (g_array_index(pointers, PlHolder, i).type.addr)
                add_target(g_array_index(pointers, PlHolder, i), place.offset, holders);
        if (holders->len == before)
            g_array_append_vals(holders, &(PlHolder){ .offset = place.offset }, 1);
    }
}

GArray *pl_callers_holders(const PlCallers *callers, guint index, unsigned number)
{
    GArray *holders = g_array_new(FALSE, FALSE, sizeof(PlHolder));
    Call *call = &g_array_index(callers->calls, Call, index);
    add_holders(call, (Place){ .number = number, .address = call->address }, holders, 0);
    return holders;
}
