#include "capture/inspect/classify.h"

#include "capture/inspect/standard.h"

#include <string.h>

enum { MOST_PARTS = 4096 };

typedef struct {
    PlDebug *debug;
    PlShape *shape;
    unsigned parts_left;
    gboolean is_unknown, needs_reference;
} Walk;

static gboolean copies_its_class(PlDebug *debug, Dwarf_Die *constructor, Dwarf_Die *class)
{
    unsigned count = 0;
    gboolean takes_class = FALSE;
    PL_EACH_CHILD (parameter, constructor) {
        Dwarf_Die reference, type;
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter || dwarf_hasattr(&parameter, DW_AT_artificial))
            continue;
        count++;
        takes_class = pl_type_of(&parameter, &reference) && pl_type_kind(&reference) == PL_KIND_REFERENCE &&
                      pl_type_of(&reference, &type) &&
                      pl_debug_type_id(debug, &type) == pl_debug_type_id(debug, class);
    }
    return count == 1 && takes_class;
}

/* gcc does not record how a class is passed, so we apply the rule to its constructors and destructor. */
static gboolean has_own_copying(PlDebug *debug, Dwarf_Die *class)
{
    const char *class_name = dwarf_diename(class);
    g_autofree char *constructor = class_name ? g_strndup(class_name, strcspn(class_name, "<")) : NULL;
    gboolean any_deleted = FALSE, any_kept = FALSE;
    PL_EACH_CHILD (child, class) {
        if (dwarf_hasattr(&child, DW_AT_virtuality))
            return TRUE;
        const char *name = dwarf_tag(&child) == DW_TAG_subprogram ? dwarf_diename(&child) : NULL;
        if (!name || dwarf_hasattr(&child, DW_AT_artificial))
            continue;
        gboolean copies = g_strcmp0(name, constructor) == 0 && copies_its_class(debug, &child, class);
        if (!copies && *name != '~')
            continue;
        if (dwarf_hasattr(&child, DW_AT_deleted))
            any_deleted |= copies;
        else if (pl_die_number(&child, DW_AT_defaulted, DW_DEFAULTED_no) != DW_DEFAULTED_in_class)
            return TRUE;
        else
            any_kept |= copies;
    }
    return any_deleted && !any_kept;
}

static void add_type(Walk *walk, Dwarf_Die type, uint64_t offset, unsigned depth);

static void add_record(Walk *walk, Dwarf_Die type, uint64_t offset, unsigned depth)
{
    PlStandardPassing known = pl_standard_passing(walk->debug, &type);
    if (known == PL_STANDARD_IN_TWO_WORDS) {
        pl_shape_add(walk->shape, offset, PL_WORD, PL_CLASS_INTEGER);
        pl_shape_add(walk->shape, offset + PL_WORD, PL_WORD, PL_CLASS_INTEGER);
        walk->shape->size = MAX(walk->shape->size, 2 * PL_WORD);
        return;
    }
    if (known == PL_STANDARD_UNKNOWN && !pl_type_complete(walk->debug, &type)) {
        walk->is_unknown = TRUE;
        return;
    }
    uint64_t convention = pl_die_number(&type, DW_AT_calling_convention, 0);
    if (known == PL_STANDARD_BY_REFERENCE || convention == DW_CC_pass_by_reference ||
        (!convention && has_own_copying(walk->debug, &type))) {
        walk->needs_reference = TRUE;
        return;
    }
    if (!depth)
        walk->shape->size = pl_type_size(&type);
    walk->shape->alignment =
        MAX(walk->shape->alignment, pl_die_number(&type, DW_AT_alignment, 0) % G_MAXUINT16);
    gboolean needed_reference = walk->needs_reference;
    PL_EACH_CHILD (part, &type) {
        PlPosition position;
        Dwarf_Die part_type;
        if (!pl_type_is_part(&part) || !pl_type_position(&part, &position) || !pl_type_of(&part, &part_type))
            continue;
        if (position.bits)
            pl_shape_add(walk->shape, offset + position.offset, 1, PL_CLASS_INTEGER);
        else
            add_type(walk, part_type, offset + position.offset, depth + 1);
    }
    if (convention == DW_CC_pass_by_value)
        walk->needs_reference = needed_reference;
}

static void add_number(PlShape *shape, Dwarf_Die *type, uint64_t offset)
{
    unsigned encoding = pl_type_encoding(type), parts = encoding == DW_ATE_complex_float ? 2 : 1;
    uint64_t size = pl_type_size(type) / parts;
    const char *name = dwarf_diename(type);
    for (unsigned i = 0; i < parts; i++, offset += size) {
        if (encoding != DW_ATE_float && encoding != DW_ATE_complex_float)
            pl_shape_add(shape, offset, size, PL_CLASS_INTEGER);
        else if (size <= PL_WORD)
            pl_shape_add(shape, offset, size, PL_CLASS_FLOAT);
        else if (name && strstr(name, "128"))
            pl_shape_add_vector(shape, offset, size);
        else
            pl_shape_add(shape, offset, size, PL_CLASS_X87);
    }
}

static void add_type(Walk *walk, Dwarf_Die type, uint64_t offset, unsigned depth)
{
    Dwarf_Die element;
    if (depth > PL_MOST_NESTING || !walk->parts_left) {
        walk->is_unknown = TRUE;
        return;
    }
    walk->parts_left--;
    switch (pl_type_kind(&type)) {
    case PL_KIND_RECORD:
        add_record(walk, type, offset, depth);
        break;
    case PL_KIND_NUMBER:
    case PL_KIND_ENUM:
        add_number(walk->shape, &type, offset);
        break;
    case PL_KIND_ARRAY:
        if (dwarf_hasattr(&type, DW_AT_GNU_vector))
            pl_shape_add_vector(walk->shape, offset, pl_type_size(&type));
        else if (pl_type_of(&type, &element))
            for (uint64_t i = 0, size = pl_type_size(&element);
                 i < pl_type_length(&type) && i * size < 2 * PL_WORD; i++)
                add_type(walk, element, offset + i * size, depth + 1);
        break;
    default: {
        gboolean is_method = dwarf_tag(&type) == DW_TAG_ptr_to_member_type && pl_type_of(&type, &element) &&
                             dwarf_tag(&element) == DW_TAG_subroutine_type;
        pl_shape_add(walk->shape, offset, PL_WORD, PL_CLASS_INTEGER);
        pl_shape_add(walk->shape, offset + is_method * PL_WORD, PL_WORD, PL_CLASS_INTEGER);
        walk->shape->size = MAX(walk->shape->size, (1u + is_method) * PL_WORD);
    }
    }
}

PlPassed pl_shape_of(PlDebug *debug, Dwarf_Die *type, PlShape *shape)
{
    *shape = (PlShape){ .size = pl_type_size(type) };
    Walk walk = { debug, shape, MOST_PARTS, FALSE, FALSE };
    add_type(&walk, *type, 0, 0);
    if (pl_type_kind(type) == PL_KIND_RECORD && !shape->words[0] && !shape->words[1] && shape->size <= 1)
        shape->size = 0; /* An empty class takes no place. */
    return walk.needs_reference ? PL_PASSED_BY_REFERENCE
           : walk.is_unknown    ? PL_PASSED_UNKNOWN
                                : PL_PASSED_BY_VALUE;
}
