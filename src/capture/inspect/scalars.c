#include "capture/inspect/scalars.h"

#include "capture/x86_64/abi.h"

enum { MOST_ELEMENTS = PL_ARGUMENT_REGISTERS + 1, MOST_VISITS = 4096 };

typedef struct {
    Dwarf_Die type;
    uint64_t offset;
} Part;

/* The fields of a record, with the tag and the variants of an enum, or the first elements of an array. */
static void add_parts(Dwarf_Die *type, uint64_t offset, GArray *parts, unsigned depth)
{
    Part part;
    if (pl_type_kind(type) == PL_KIND_ARRAY && pl_type_of(type, &part.type)) {
        uint64_t length = pl_type_length(type), size = pl_type_size(&part.type);
        for (uint64_t i = 0; i < (length ? MIN(length, MOST_ELEMENTS) : MOST_ELEMENTS); i++) {
            part.offset = offset + i * size;
            g_array_append_val(parts, part);
        }
    }
    PL_EACH_CHILD (child, type) {
        PlPosition position;
        if ((dwarf_tag(&child) == DW_TAG_variant_part || dwarf_tag(&child) == DW_TAG_variant) &&
            depth < PL_MOST_NESTING) {
            add_parts(&child, offset, parts, depth + 1);
        } else if (pl_type_is_part(&child) && pl_type_position(&child, &position) &&
                   pl_type_of(&child, &part.type)) {
            part.offset = offset + position.offset;
            g_array_append_val(parts, part);
        }
    }
}

static void add_scalar(GArray *scalars, PlScalar scalar)
{
    guint i = scalars->len;
    while (i && g_array_index(scalars, PlScalar, i - 1).offset > scalar.offset)
        i--;
    PlScalar *known = i ? &g_array_index(scalars, PlScalar, i - 1) : NULL;
    if (!known || known->offset != scalar.offset) {
        g_array_insert_val(scalars, i, scalar);
        return;
    }
    known->size = MIN(known->size, scalar.size);
    known->may_be_number |= scalar.may_be_number;
    known->pointer = known->pointer.addr ? known->pointer : scalar.pointer;
}

/* A descriptor has the address of the data, five words about all of it, and three for each dimension. */
static void add_descriptor(GArray *scalars, Part descriptor)
{
    for (uint64_t word = 0; word < 8; word++)
        add_scalar(scalars, (PlScalar){ descriptor.offset + word * PL_WORD, PL_WORD, TRUE, descriptor.type });
}

GArray *pl_scalars_of(Dwarf_Die *type)
{
    GArray *scalars = g_array_new(FALSE, FALSE, sizeof(PlScalar));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    g_array_append_vals(parts, &(Part){ *type, 0 }, 1);
    for (guint i = 0; i < parts->len && i < MOST_VISITS; i++) {
        Part part = g_array_index(parts, Part, i);
        PlKind kind = pl_type_kind(&part.type);
        uint64_t size = pl_type_size(&part.type);
        if (pl_type_has_descriptor(&part.type))
            add_descriptor(scalars, part);
        else if (kind == PL_KIND_RECORD || kind == PL_KIND_ARRAY)
            add_parts(&part.type, part.offset, parts, 0);
        else if (kind == PL_KIND_POINTER || kind == PL_KIND_REFERENCE)
            add_scalar(scalars, (PlScalar){ part.offset, PL_WORD, FALSE, part.type });
        else if (pl_type_encoding(&part.type) != DW_ATE_float &&
                 pl_type_encoding(&part.type) != DW_ATE_complex_float)
            for (uint64_t done = 0; done < MIN(size, 2 * PL_WORD); done += PL_WORD)
                add_scalar(scalars, (PlScalar){ .offset = part.offset + done,
                                                .size = MIN(size, PL_WORD),
                                                .may_be_number = TRUE });
    }
    return scalars;
}

/* Each unit has its own copy of a type. */
static gboolean is_same_type(PlDebug *debug, Dwarf_Die *a, Dwarf_Die *b)
{
    return a->addr == b->addr || (dwarf_diename(a) && g_strcmp0(dwarf_diename(a), dwarf_diename(b)) == 0 &&
                                  pl_debug_type_id(debug, a) == pl_debug_type_id(debug, b));
}

gboolean pl_type_has_at(PlDebug *debug, Dwarf_Die *whole, uint64_t offset, Dwarf_Die *part)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    g_array_append_vals(parts, &(Part){ *whole, 0 }, 1);
    for (guint i = 0; i < parts->len && i < MOST_VISITS; i++) {
        Part each = g_array_index(parts, Part, i);
        if (each.offset == offset && is_same_type(debug, &each.type, part))
            return TRUE;
        if (offset - each.offset < pl_type_size(&each.type))
            add_parts(&each.type, each.offset, parts, 0);
    }
    return FALSE;
}
