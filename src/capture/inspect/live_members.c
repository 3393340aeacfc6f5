#include "capture/inspect/live_members.h"

#include "capture/inspect/union_tags.h"
#include "capture/inspect/union_use.h"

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

/* A variant with no value of its own is live when no other is. */
static void guard_variant(PlPlanBuilder *builder, PlValue *value, const PlField *tag, Dwarf_Die *variant,
                          Dwarf_Die *variant_part)
{
    if (dwarf_hasattr(variant, DW_AT_discr_value)) {
        require_tag(builder, value, tag, pl_die_number(variant, DW_AT_discr_value, 0));
        return;
    }
    PL_EACH_CHILD (other, variant_part)
        if (dwarf_hasattr(&other, DW_AT_discr_value))
            exclude_tag(builder, value, tag, pl_die_number(&other, DW_AT_discr_value, 0));
}

static void add_variants(PlPlanBuilder *builder, const PlValue *record, Dwarf_Die *variant_part,
                         GArray *variants)
{
    Dwarf_Die discriminant, part;
    PlField tag;
    gboolean has_tag = pl_die_follow(variant_part, DW_AT_discr, &discriminant);
    if (has_tag && !read_tag(builder, record, discriminant, &tag))
        return;
    PL_EACH_CHILD (variant, variant_part) {
        PlMember member;
        if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &part) != 0 ||
            !pl_value_part(builder, record, &part, &member.value))
            continue;
        member.name = dwarf_diename(&part);
        if (has_tag)
            guard_variant(builder, &member.value, &tag, &variant, variant_part);
        g_array_append_val(variants, member);
    }
}

GArray *pl_variants(PlPlanBuilder *builder, const PlValue *record)
{
    GArray *variants = g_array_new(FALSE, FALSE, sizeof(PlMember));
    Dwarf_Die type = record->type;
    if (pl_type_kind(&type) == PL_KIND_RECORD)
        PL_EACH_CHILD (child, &type)
            if (dwarf_tag(&child) == DW_TAG_variant_part)
                add_variants(builder, record, &child, variants);
    return variants;
}
