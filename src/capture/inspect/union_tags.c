#include "capture/inspect/union_tags.h"

#include "capture/inspect/words.h"

#include <string.h>

/* `str` may stand for STRING, but `n` could be anything. */
enum { SHORTEST_ABBREVIATION = 3 };

/* A member's or an enumerator's. */
typedef struct {
    Dwarf_Die die;
    GStrv words;
    char *whole, *stem; /* its words run together; the second lacks those that most of its siblings have */
    gboolean is_matched;
} Name;

static void name_clear(gpointer data)
{
    Name *name = data;
    g_strfreev(name->words);
    g_free(name->whole);
    g_free(name->stem);
}

static char *stem_of(const Name *name, GHashTable *counts, guint siblings)
{
    GString *stem = g_string_new(NULL);
    for (char **word = name->words; *word; word++)
        if (2 * GPOINTER_TO_UINT(g_hash_table_lookup(counts, *word)) <= siblings)
            g_string_append(stem, *word);
    return g_string_free(stem->len ? stem : g_string_append(stem, name->whole), FALSE);
}

static GArray *names_in(Dwarf_Die *type)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(Name));
    g_array_set_clear_func(names, name_clear);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    PL_EACH_CHILD (child, type) {
        if (!dwarf_diename(&child) || !(pl_type_is_part(&child) || dwarf_tag(&child) == DW_TAG_enumerator))
            continue;
        Name name = { .die = child, .words = pl_words_of(dwarf_diename(&child)) };
        name.whole = g_strjoinv("", name.words);
        for (char **word = name.words; *word; word++)
            g_hash_table_insert(counts, *word,
                                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, *word)) + 1));
        g_array_append_val(names, name);
    }
    for (guint i = 0; i < names->len; i++)
        g_array_index(names, Name, i).stem = stem_of(&g_array_index(names, Name, i), counts, names->len);
    return names;
}

static gboolean is_same(const Name *a, const Name *b)
{
    return g_str_equal(a->stem, b->stem) || g_str_equal(a->stem, b->whole) ||
           g_str_equal(a->whole, b->stem) || g_str_equal(a->whole, b->whole);
}

static gboolean is_abbreviation(const Name *a, const Name *b)
{
    size_t length = MIN(strlen(a->stem), strlen(b->stem));
    return length >= SHORTEST_ABBREVIATION && strncmp(a->stem, b->stem, length) == 0;
}

typedef gboolean Likeness(const Name *, const Name *);

/* NULL unless exactly one of the unmatched @names is like @name. */
static Name *sole_like(const Name *name, GArray *names, Likeness *is_like)
{
    Name *found = NULL;
    for (guint i = 0; i < names->len; i++) {
        Name *each = &g_array_index(names, Name, i);
        if (each->is_matched || !is_like(name, each))
            continue;
        if (found)
            return NULL;
        found = each;
    }
    return found;
}

static void match(GArray *members, GArray *enumerators, Likeness *is_like, GArray *choices)
{
    for (guint i = 0; i < members->len; i++) {
        Name *member = &g_array_index(members, Name, i);
        Name *enumerator = member->is_matched ? NULL : sole_like(member, enumerators, is_like);
        if (!enumerator || !sole_like(enumerator, members, is_like))
            continue;
        member->is_matched = enumerator->is_matched = TRUE;
        PlTagChoice choice = { member->die.addr, pl_die_number(&enumerator->die, DW_AT_const_value, 0) };
        g_array_append_val(choices, choice);
    }
}

typedef struct {
    GArray *members; /* Name */
    PlUnionTag *best;
    gboolean is_tied;
} TagSearch;

/* One name in common could be chance, unless it is half of the union and the enum is the field's own. */
static void try_enum(TagSearch *search, Dwarf_Die *field, Dwarf_Die *enumeration, gboolean is_declared)
{
    g_autoptr(GArray) enumerators = names_in(enumeration);
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(PlTagChoice));
    for (guint i = 0; i < search->members->len; i++)
        g_array_index(search->members, Name, i).is_matched = FALSE;
    match(search->members, enumerators, is_same, choices);
    match(search->members, enumerators, is_abbreviation, choices);
    gboolean is_several = choices->len > 1, is_half = 2 * choices->len >= search->members->len;
    if (!(is_declared ? is_several || is_half : is_several && is_half) ||
        choices->len < search->best->choices->len)
        return;
    search->is_tied = choices->len == search->best->choices->len;
    g_array_unref(search->best->choices);
    *search->best = (PlUnionTag){ *field, g_steal_pointer(&choices) };
}

static gboolean is_integer_tag(Dwarf_Die *field, Dwarf_Die *type)
{
    if (pl_type_kind(type) != PL_KIND_NUMBER || pl_type_encoding(type) == DW_ATE_float ||
        pl_type_size(type) > sizeof(int) || !dwarf_diename(field))
        return FALSE;
    g_auto(GStrv) words = pl_words_of(dwarf_diename(field));
    const char *last = *words ? words[g_strv_length(words) - 1] : "";
    return g_str_has_suffix(last, "type") || g_str_has_suffix(last, "kind") || g_str_equal(last, "tag");
}

/* To save room, a tag is often an integer that holds the values of an enum declared nearby. */
static void try_enums_in(TagSearch *search, Dwarf_Die *field, Dwarf_Die *scope)
{
    PL_EACH_CHILD (child, scope)
        if (pl_type_kind(&child) == PL_KIND_ENUM)
            try_enum(search, field, &child, FALSE);
}

static void find_tag(Dwarf_Die *holder, Dwarf_Die *union_type, PlUnionTag *tag)
{
    g_autoptr(GArray) members = names_in(union_type);
    TagSearch search = { members, tag, FALSE };
    Dwarf_Die type, unit;
    PL_EACH_CHILD (field, holder)
        if (pl_type_is_part(&field) && pl_type_of(&field, &type) && pl_type_kind(&type) == PL_KIND_ENUM)
            try_enum(&search, &field, &type, TRUE);
    gboolean has_enum_tag = tag->choices->len > 0;
    PL_EACH_CHILD (field, holder) {
        if (has_enum_tag || !pl_type_is_part(&field) || !pl_type_of(&field, &type) ||
            !is_integer_tag(&field, &type))
            continue;
        try_enums_in(&search, &field, holder);
        if (dwarf_diecu(holder, &unit, NULL, NULL))
            try_enums_in(&search, &field, &unit);
    }
    if (search.is_tied)
        g_array_set_size(tag->choices, 0);
}

static void tag_free(gpointer tag)
{
    g_array_unref(((PlUnionTag *)tag)->choices);
    g_free(tag);
}

/* The field of @holder that has @union_type, or NULL if there are several, which one tag cannot all serve. */
static void *sole_field(Dwarf_Die *holder, const Dwarf_Die *union_type)
{
    void *found = NULL;
    PL_EACH_CHILD (field, holder) {
        Dwarf_Die type;
        if (!pl_type_is_part(&field) || !pl_type_of(&field, &type) || type.addr != union_type->addr)
            continue;
        if (found)
            return NULL;
        found = field.addr;
    }
    return found;
}

const PlUnionTag *pl_union_tag(PlDebug *debug, Dwarf_Die *holder, Dwarf_Die *union_type)
{
    gboolean is_new;
    GHashTable *tags = pl_debug_cache(debug, "union tags", tag_free, &is_new);
    void *field = sole_field(holder, union_type);
    PlUnionTag *tag = field ? g_hash_table_lookup(tags, field) : NULL;
    if (field && !tag) {
        tag = g_new0(PlUnionTag, 1);
        tag->choices = g_array_new(FALSE, FALSE, sizeof(PlTagChoice));
        find_tag(holder, union_type, tag);
        g_hash_table_insert(tags, field, tag);
    }
    return tag && tag->choices->len ? tag : NULL;
}
