#include "capture/inspect/container_layout.h"

#include "base/names.h"

#include <string.h>

enum { MOST_DEPTH = 8 };

/* A member that moves with those words, under each name that it has had, and where it usually is. */
typedef struct {
    PlLibrary library;
    PlTypeFamily family;
    const char *names[3];
    uint64_t offset;
} Anchor;

/* The other containers of libc++ have their allocators last. */
static const Anchor anchors[] = {
    { PL_LIBRARY_GNU, PL_FAMILY_STRING, { "_M_string_length" }, 8 },
    { PL_LIBRARY_GNU, PL_FAMILY_VECTOR, { "_M_start" }, 0 },
    { PL_LIBRARY_GNU, PL_FAMILY_DEQUE, { "_M_map" }, 0 },
    { PL_LIBRARY_GNU, PL_FAMILY_LIST, { "_M_size" }, 16 },
    { PL_LIBRARY_GNU, PL_FAMILY_FORWARD_LIST, { "_M_head" }, 0 },
    { PL_LIBRARY_GNU, PL_FAMILY_TREE, { "_M_node_count" }, 40 },
    { PL_LIBRARY_GNU, PL_FAMILY_TABLE, { "_M_element_count" }, 24 },
    { PL_LIBRARY_LLVM, PL_FAMILY_DEQUE, { "__size_" }, 40 },
    { PL_LIBRARY_LLVM, PL_FAMILY_TREE, { "__pair3_", "__size_" }, 16 },
    { PL_LIBRARY_LLVM, PL_FAMILY_TABLE, { "__p2_", "__size_" }, 24 },
};

/* Looks among the record's own members, with those of its anonymous structs. If it @goes_deeper, it then
 * looks in each of them, but never in a type of the user's, which may hold a container too. */
static gboolean find_member(PlDebug *debug, Dwarf_Die record, const Anchor *anchor, unsigned depth,
                            gboolean goes_deeper, uint64_t *offset)
{
    if (depth > MOST_DEPTH || pl_type_kind(&record) != PL_KIND_RECORD ||
        (dwarf_diename(&record) && !pl_debug_library(debug, &record)) || !pl_type_complete(debug, &record))
        return FALSE;
    for (gboolean is_deep = FALSE; is_deep <= goes_deeper; is_deep++) {
        PL_EACH_CHILD (part, &record) {
            PlPosition position;
            Dwarf_Die type;
            uint64_t inner = 0;
            const char *name = dwarf_diename(&part);
            gboolean is_anonymous = !name && dwarf_tag(&part) == DW_TAG_member;
            if (pl_type_is_part(&part) && pl_type_position(&part, &position) && !position.virtual_slot &&
                (is_deep || is_anonymous ? pl_type_of(&part, &type) &&
                                               find_member(debug, type, anchor, depth + 1, is_deep, &inner)
                                         : name && g_strv_contains(anchor->names, name))) {
                *offset = position.offset + inner;
                return TRUE;
            }
        }
    }
    return FALSE;
}

/* The names of its last @count template arguments, without their own, and the last first. */
static GPtrArray *last_arguments(Dwarf_Die *type, guint count)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const char *name = dwarf_diename(type), *start = strchr(name, '<');
    Dwarf_Die argument;
    for (unsigned i = 0; !start && pl_type_argument(type, i, &argument); i++)
        g_ptr_array_insert(names, 0, g_strconcat("std::", dwarf_diename(&argument), NULL));
    for (int depth = 0; start && *start; start++) {
        depth += (*start == '<' || *start == '(') - (*start == '>' || *start == ')');
        if (depth == 1 && (*start == '<' || *start == ','))
            g_ptr_array_insert(names, 0, g_strstrip(g_strndup(start + 1, strcspn(start + 1, "<,>"))));
    }
    g_ptr_array_set_size(names, (gint)MIN(count, names->len));
    return names;
}

static gboolean is_in(PlDebug *debug, Dwarf_Die *type, const char *scope)
{
    g_autofree char *name = g_strconcat(scope, dwarf_diename(type), NULL);
    return pl_debug_type_id(debug, type) == pl_debug_id_of_name(name);
}

static gboolean is_usual(PlDebug *debug, Dwarf_Die type, const Anchor *anchor)
{
    static PlNameRegex stateless = { .source = "^std::(__1::)?(allocator|less|greater|hash|equal_to)$" };
    guint count = anchor->family == PL_FAMILY_TABLE ? 3 : anchor->family == PL_FAMILY_TREE ? 2 : 1;
    g_autoptr(GPtrArray) names = last_arguments(&type, count);
    for (guint i = 0; i < count; i++)
        if (i >= names->len || !pl_name_fits(names->pdata[i], &stateless))
            return FALSE;
    /* Strings and lists of libstdc++'s old ABI hold no length. */
    return anchor->family == PL_FAMILY_STRING || anchor->family == PL_FAMILY_LIST
               ? is_in(debug, &type, "std::__cxx11::")
               : !is_in(debug, &type, "std::__debug::");
}

gboolean pl_container_shift(PlDebug *debug, Dwarf_Die type, PlTypeFamily family, uint64_t *shift)
{
    *shift = 0;
    for (const Anchor *anchor = anchors; anchor < anchors + G_N_ELEMENTS(anchors); anchor++) {
        uint64_t offset = 0;
        if (anchor->family != family || anchor->library != pl_debug_library(debug, &type))
            continue;
        /* The name is quicker, as a definition may have to be sought in every unit. */
        if (is_usual(debug, type, anchor))
            return TRUE;
        if (!find_member(debug, type, anchor, 0, TRUE, &offset) || offset < anchor->offset)
            return FALSE;
        *shift = offset - anchor->offset;
    }
    return TRUE;
}
