#include "capture/inspect/classify.h"

#include "capture/inspect/library_types.h"

#include <string.h>

enum { MOST_PARTS = 4096 };

typedef struct {
    PlDebug *debug;
    PlAbiType *abi_type;
    unsigned parts_left;
    gboolean is_unknown, needs_reference;
} Classification;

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

static void add_type(Classification *state, Dwarf_Die type, uint64_t offset, unsigned depth);

static void add_record(Classification *state, Dwarf_Die type, uint64_t offset, unsigned depth)
{
    PlLibraryPassing known = pl_library_type_passing(state->debug, &type);
    if (known == PL_PASSING_IN_TWO_WORDS) {
        pl_abi_type_add(state->abi_type, offset, PL_WORD, PL_CLASS_INTEGER);
        pl_abi_type_add(state->abi_type, offset + PL_WORD, PL_WORD, PL_CLASS_INTEGER);
        state->abi_type->size = MAX(state->abi_type->size, 2 * PL_WORD);
        return;
    }
    if (known == PL_PASSING_UNKNOWN && !pl_type_complete(state->debug, &type)) {
        state->is_unknown = TRUE;
        return;
    }
    uint64_t convention = pl_die_number(&type, DW_AT_calling_convention, 0);
    if (known == PL_PASSING_BY_REFERENCE || convention == DW_CC_pass_by_reference ||
        (!convention && has_own_copying(state->debug, &type))) {
        state->needs_reference = TRUE;
        return;
    }
    if (!depth)
        state->abi_type->size = pl_type_size(&type);
    state->abi_type->alignment =
        MAX(state->abi_type->alignment, pl_die_number(&type, DW_AT_alignment, 0) % G_MAXUINT16);
    gboolean needed_reference = state->needs_reference;
    PL_EACH_CHILD (part, &type) {
        PlPosition position;
        Dwarf_Die part_type;
        if (!pl_type_is_part(&part) || !pl_type_position(&part, &position) || !pl_type_of(&part, &part_type))
            continue;
        if (position.bits)
            pl_abi_type_add(state->abi_type, offset + position.offset, 1, PL_CLASS_INTEGER);
        else
            add_type(state, part_type, offset + position.offset, depth + 1);
    }
    if (convention == DW_CC_pass_by_value)
        state->needs_reference = needed_reference;
}

static void add_number(PlAbiType *abi_type, Dwarf_Die *type, uint64_t offset)
{
    unsigned encoding = pl_type_encoding(type), parts = encoding == DW_ATE_complex_float ? 2 : 1;
    uint64_t size = pl_type_size(type) / parts;
    const char *name = dwarf_diename(type);
    for (unsigned i = 0; i < parts; i++, offset += size) {
        if (encoding != DW_ATE_float && encoding != DW_ATE_complex_float)
            pl_abi_type_add(abi_type, offset, size, PL_CLASS_INTEGER);
        else if (size <= PL_WORD)
            pl_abi_type_add(abi_type, offset, size, PL_CLASS_FLOAT);
        else if (name && strstr(name, "128"))
            pl_abi_type_add_vector(abi_type, offset, size);
        else
            pl_abi_type_add(abi_type, offset, size, PL_CLASS_X87);
    }
}

static void add_type(Classification *state, Dwarf_Die type, uint64_t offset, unsigned depth)
{
    Dwarf_Die element;
    if (depth > PL_MOST_NESTING || !state->parts_left) {
        state->is_unknown = TRUE;
        return;
    }
    state->parts_left--;
    switch (pl_type_kind(&type)) {
    case PL_KIND_RECORD:
        add_record(state, type, offset, depth);
        break;
    case PL_KIND_NUMBER:
    case PL_KIND_ENUM:
        add_number(state->abi_type, &type, offset);
        break;
    case PL_KIND_ARRAY:
        if (dwarf_hasattr(&type, DW_AT_GNU_vector))
            pl_abi_type_add_vector(state->abi_type, offset, pl_type_size(&type));
        else if (pl_type_of(&type, &element))
            for (uint64_t i = 0, size = pl_type_size(&element);
                 i < pl_type_length(&type) && i * size < 2 * PL_WORD; i++)
                add_type(state, element, offset + i * size, depth + 1);
        break;
    default: {
        gboolean is_method = dwarf_tag(&type) == DW_TAG_ptr_to_member_type && pl_type_of(&type, &element) &&
                             dwarf_tag(&element) == DW_TAG_subroutine_type;
        pl_abi_type_add(state->abi_type, offset, PL_WORD, PL_CLASS_INTEGER);
        pl_abi_type_add(state->abi_type, offset + is_method * PL_WORD, PL_WORD, PL_CLASS_INTEGER);
        state->abi_type->size = MAX(state->abi_type->size, (1u + is_method) * PL_WORD);
    }
    }
}

PlPassed pl_classify(PlDebug *debug, Dwarf_Die *type, PlAbiType *abi_type)
{
    *abi_type = (PlAbiType){ .size = pl_type_size(type) };
    Classification state = { debug, abi_type, MOST_PARTS, FALSE, FALSE };
    add_type(&state, *type, 0, 0);
    if (pl_type_kind(type) == PL_KIND_RECORD && !abi_type->words[0] && !abi_type->words[1] &&
        abi_type->size <= 1)
        abi_type->size = 0; /* An empty class takes no place. */
    return state.needs_reference ? PL_PASSED_BY_REFERENCE
           : state.is_unknown    ? PL_PASSED_UNKNOWN
                                 : PL_PASSED_BY_VALUE;
}
