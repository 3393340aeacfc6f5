#include "capture/inspect/ranges.h"

#include "capture/inspect/words.h"

/* What the words of a name say. `first_row` is a start, and its subject is "row". */
typedef struct {
    gboolean is_start, is_end;
    GStrv words;
    GPtrArray *subject;
} Meaning;

static void meaning_clear(Meaning *meaning)
{
    g_strfreev(meaning->words);
    g_ptr_array_unref(meaning->subject);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Meaning, meaning_clear)

static gboolean begins_with_any(const char *word, const char *const *beginnings)
{
    for (; *beginnings; beginnings++)
        if (g_str_has_prefix(word, *beginnings))
            return TRUE;
    return FALSE;
}

static Meaning meaning_of(const char *name)
{
    static const char *const starts[] = {
        "start", "beg", "first", "from", "off", "pos", "cur", "base", NULL
    };
    static const char *const ends[] = { "end", "last", "finish", "limit", "stop", NULL };
    Meaning meaning = { .words = pl_words_of(name), .subject = g_ptr_array_new() };
    for (char **word = meaning.words; *word; word++) {
        if (begins_with_any(*word, starts))
            meaning.is_start = TRUE;
        else if (begins_with_any(*word, ends))
            meaning.is_end = TRUE;
        else
            g_ptr_array_add(meaning.subject, *word);
    }
    return meaning;
}

static gboolean may_share_subject(const Meaning *a, const Meaning *b)
{
    for (guint i = 0; i < a->subject->len; i++)
        if (g_ptr_array_find_with_equal_func(b->subject, a->subject->pdata[i], g_str_equal, NULL))
            return TRUE;
    return !a->subject->len || !b->subject->len;
}

/* The nodes of a list or a tree are objects of their own, even those called first and last. */
static gboolean is_linked(PlDebug *debug, Dwarf_Die record)
{
    pl_type_complete(debug, &record);
    PL_EACH_CHILD (part, &record) {
        Dwarf_Die pointer, target;
        if (pl_type_is_part(&part) && pl_type_of(&part, &pointer) &&
            pl_type_kind(&pointer) == PL_KIND_POINTER && pl_type_of(&pointer, &target) &&
            pl_type_complete(debug, &target) && target.addr == record.addr)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_named_as_range(PlDebug *debug, Dwarf_Die type, const char *start_name,
                                  const char *end_name)
{
    g_auto(Meaning) start = meaning_of(start_name), end = meaning_of(end_name);
    if (!end.is_end || start.is_end || !may_share_subject(&start, &end))
        return FALSE;
    Dwarf_Die target;
    if (pl_type_kind(&type) == PL_KIND_POINTER && pl_type_of(&type, &target) &&
        pl_type_kind(&target) == PL_KIND_RECORD)
        return start.is_start && !is_linked(debug, target);
    return start.is_start || pl_type_kind(&type) != PL_KIND_NUMBER;
}

static const PlPointerUse *use_of(PlPlanBuilder *builder, const PlValue *pointer)
{
    PlDraft address;
    return pl_value_address(builder, pointer, 0, &address) ? pl_draft_use(builder, address) : NULL;
}

static gboolean points_to_constant(Dwarf_Die pointer)
{
    Dwarf_Die target;
    return pl_die_follow(&pointer, DW_AT_type, &target) && dwarf_tag(&target) == DW_TAG_const_type;
}

/* Vectorised code also subtracts a source from its destination, to see whether they overlap. */
static gboolean is_used_as_range(PlPlanBuilder *builder, const PlValue *start, const PlValue *end)
{
    const PlPointerUse *use = use_of(builder, start);
    return use && g_slist_find(use->ends, use_of(builder, end)) &&
           points_to_constant(start->type) == points_to_constant(end->type);
}

gboolean pl_is_range(PlPlanBuilder *builder, const PlValue *start, const char *start_name, const PlValue *end,
                     const char *end_name)
{
    Dwarf_Die type = end->type;
    return is_named_as_range(builder->debug, type, start_name, end_name) ||
           (pl_type_kind(&type) != PL_KIND_NUMBER && is_used_as_range(builder, start, end));
}
