#include "capture/inspect/live_members.h"

#include "capture/inspect/dialect.h"
#include "capture/inspect/union_tags.h"
#include "capture/inspect/union_use.h"

#include <string.h>

static gboolean adjust(PlPlanBuilder *builder, const PlValue *record, PlMember *member)
{
    return !builder->dialect->adjust_member || builder->dialect->adjust_member(builder, record, member);
}

gboolean pl_member_of(PlPlanBuilder *builder, const PlValue *record, Dwarf_Die *part, PlMember *member)
{
    member->name = dwarf_diename(part);
    return pl_type_is_part(part) && pl_value_part(builder, record, part, &member->value) &&
           adjust(builder, record, member);
}

static gboolean read_tag(PlPlanBuilder *builder, const PlValue *record, Dwarf_Die field, PlField *tag)
{
    PlValue value;
    return pl_value_part(builder, record, &field, &value) && pl_value_number(builder, &value, tag) &&
           tag->bits;
}

static void require_tag(PlPlanBuilder *builder, PlValue *value, const PlField *tag, uint64_t wanted)
{
    uint64_t mask = G_MAXUINT64 >> (64 - tag->bits) << tag->first_bit;
    PlRead condition = { .kind = PL_READ_IF_BITS, .limit = mask, .offset = wanted << tag->first_bit & mask };
    pl_value_guard(builder, value, condition, tag->read);
}

/* With the tag moved to the top of a word, its other values form one range that wraps round. */
static void exclude_tag(PlPlanBuilder *builder, PlValue *value, const PlField *tag, uint64_t unwanted)
{
    uint64_t unit = 1ULL << (64 - tag->bits);
    PlDraft at_top = pl_draft_add(builder, pl_draft_source(builder, PL_READ_CONSTANT, 0), tag->read,
                                  unit >> tag->first_bit);
    PlRead condition = { .kind = PL_READ_IF_WITHIN, .offset = (unwanted + 1) * unit, .limit = -unit };
    pl_value_guard(builder, value, condition, at_top);
}

static const PlTagChoice *choice_of(const PlUnionTag *tag, const Dwarf_Die *member)
{
    for (guint i = 0; i < tag->choices->len; i++)
        if (g_array_index(tag->choices, PlTagChoice, i).member == member->addr)
            return &g_array_index(tag->choices, PlTagChoice, i);
    return NULL;
}

static guint count_parts(Dwarf_Die *type)
{
    guint count = 0;
    PL_EACH_CHILD (part, type)
        count += pl_type_is_part(&part);
    return count;
}

GArray *pl_live_members(PlPlanBuilder *builder, const PlValue *value, const PlValue *holder)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(PlMember));
    Dwarf_Die type = value->type, holder_type = holder ? holder->type : type, in_use;
    const PlUnionTag *tag = holder ? pl_union_tag(builder->debug, &holder_type, &type) : NULL;
    PlField tag_field;
    gboolean has_tag = tag && read_tag(builder, holder, tag->field, &tag_field);
    gboolean is_used = pl_union_member_in_use(builder, value, &in_use), is_alone = count_parts(&type) == 1;
    PL_EACH_CHILD (part, &type) {
        const PlTagChoice *choice = has_tag ? choice_of(tag, &part) : NULL;
        PlMember member = { .name = dwarf_diename(&part) };
        if (!pl_type_is_part(&part) || !(choice || is_alone || (is_used && part.addr == in_use.addr)) ||
            !pl_value_part(builder, value, &part, &member.value))
            continue;
        if (choice) {
            require_tag(builder, &member.value, &tag_field, choice->tag_value);
            member.value.origin = (member.value.origin & ~PL_ORIGIN_UNION) | value->origin;
        }
        g_array_append_val(members, member);
    }
    return members;
}

/* The value of the tag for @variant. One of 128 bits is a block, of which we compare the low half. */
static gboolean tag_value_of(Dwarf_Die *variant, const PlField *tag, uint64_t *value)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    *value = pl_die_number(variant, DW_AT_discr_value, 0);
    if (dwarf_formblock(dwarf_attr(variant, DW_AT_discr_value, &attribute), &block) == 0)
        memcpy(value, block.data, MIN(block.length, sizeof *value));
    *value &= G_MAXUINT64 >> (64 - tag->bits);
    return dwarf_hasattr(variant, DW_AT_discr_value);
}

/* A variant with no value of its own is live when no other is. */
static void guard_variant(PlPlanBuilder *builder, PlValue *value, const PlField *tag, Dwarf_Die *variant,
                          Dwarf_Die *variant_part)
{
    uint64_t tag_value;
    if (tag_value_of(variant, tag, &tag_value)) {
        require_tag(builder, value, tag, tag_value);
        return;
    }
    PL_EACH_CHILD (other, variant_part)
        if (tag_value_of(&other, tag, &tag_value))
            exclude_tag(builder, value, tag, tag_value);
}

static gboolean member_of_variant(Dwarf_Die *variant, Dwarf_Die *member)
{
    return dwarf_tag(variant) == DW_TAG_variant && dwarf_child(variant, member) == 0 && dwarf_diename(member);
}

GArray *pl_variants(PlPlanBuilder *builder, const PlValue *record)
{
    GArray *variants = g_array_new(FALSE, FALSE, sizeof(PlMember));
    Dwarf_Die type = record->type, variant_part, discriminant, part;
    PlField tag;
    if (!pl_type_variant_part(&type, &variant_part))
        return variants;
    gboolean has_tag = pl_die_follow(&variant_part, DW_AT_discr, &discriminant);
    if (has_tag && !read_tag(builder, record, discriminant, &tag))
        return variants;
    PL_EACH_CHILD (variant, &variant_part) {
        PlMember member;
        if (!member_of_variant(&variant, &part) || !pl_member_of(builder, record, &part, &member))
            continue;
        if (has_tag)
            guard_variant(builder, &member.value, &tag, &variant, &variant_part);
        g_array_append_val(variants, member);
    }
    return variants;
}

/* The tag of a variant with no value of its own is some of its data. So an alternative comes first, which is
 * present only while that variant is live, and is then a constant. */
static void add_untagged_variant(PlPlanBuilder *builder, const PlValue *record, const PlField *tag,
                                 Dwarf_Die *variant, Dwarf_Die *variant_part, GHashTable *names,
                                 const char *name)
{
    Dwarf_Die part;
    uint64_t key = 0;
    while (g_hash_table_contains(names, GSIZE_TO_POINTER(key)))
        key++;
    PlDraft constant =
        pl_draft_if_present(builder, pl_draft_source(builder, PL_READ_CONSTANT, key), tag->read);
    PlValue label = { .piece_count = 1, .pieces = { { 0, PL_WORD, constant } } };
    guard_variant(builder, &label, tag, variant, variant_part);
    member_of_variant(variant, &part);
    pl_enumerators_add(names, key, dwarf_diename(&part));
    pl_builder_accept_label(builder, name, record->origin, pl_field_of(label.pieces[0].draft, PL_UNSIGNED, 1),
                            names);
}

gboolean pl_add_variant_feature(PlPlanBuilder *builder, const PlValue *record, const char *name)
{
    Dwarf_Die type = record->type, variant_part, discriminant, part, untagged = { 0 };
    PlField tag;
    if (!pl_type_variant_part(&type, &variant_part) || builder->dialect->is_opaque(builder->debug, &type) ||
        !pl_die_follow(&variant_part, DW_AT_discr, &discriminant) ||
        !read_tag(builder, record, discriminant, &tag))
        return FALSE;
    g_autoptr(GHashTable) names = pl_enumerators_new();
    PL_EACH_CHILD (variant, &variant_part) {
        uint64_t value;
        if (!member_of_variant(&variant, &part))
            continue;
        if (tag_value_of(&variant, &tag, &value))
            pl_enumerators_add(names, value, dwarf_diename(&part));
        else
            untagged = variant;
    }
    if (untagged.addr)
        add_untagged_variant(builder, record, &tag, &untagged, &variant_part, names, name);
    tag.encoding = PL_UNSIGNED;
    return pl_builder_accept_label(builder, name, record->origin, tag, names);
}

gboolean pl_member_named(PlPlanBuilder *builder, const PlValue *record, const char *name, PlValue *value)
{
    Dwarf_Die type = record->type;
    g_autoptr(GArray) members = pl_variants(builder, record);
    PlMember field;
    if (pl_type_kind(&type) == PL_KIND_RECORD)
        PL_EACH_CHILD (part, &type)
            if (pl_member_of(builder, record, &part, &field))
                g_array_append_val(members, field);
    for (guint i = 0; i < members->len; i++) {
        if (g_strcmp0(g_array_index(members, PlMember, i).name, name) == 0) {
            *value = g_array_index(members, PlMember, i).value;
            return TRUE;
        }
    }
    return pl_value_field(builder, record, name, value);
}
