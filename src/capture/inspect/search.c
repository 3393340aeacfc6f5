#include "capture/inspect/search.h"

#include "capture/inspect/array_descriptors.h"
#include "capture/inspect/dialect.h"
#include "capture/inspect/feature_kinds.h"
#include "capture/inspect/follow.h"
#include "capture/inspect/live_members.h"
#include "capture/inspect/name_hints.h"
#include "capture/inspect/ranges.h"

#include <math.h>
#include <string.h>

enum {
    MOST_POINTERS = 3,
    MOST_STEPS = 20000,
    MOST_NAME = 120,
    MOST_SUBOBJECTS = 64,
    MOST_ELEMENTS = 8,
    ELEMENTS_PER_FEATURE = 3,
    MOST_RECORD_ELEMENTS = 2
};

/* What a step away from a root costs. */
enum {
    COST_NESTING = 1,
    COST_ELEMENT = 2,
    COST_FOLLOWED_POINTER = 1, /* one that the code follows too */
    COST_POINTER = 4,
    COST_SAME_TYPE = 12, /* as along a linked list */
    COST_GLOBAL = 3,
    FEATURES_PER_COST = 24, /* A root that has given many yields to the others. */
};

typedef struct {
    PlValue value;
    PlValue holder; /* the record of which it is a field; otherwise zeros */
    char *name;
    guint cost, order, pointers, nesting;
    const void *owner;     /* the DIE of the record that the last pointer led to */
    uint64_t subobject_of; /* for a subobject of a derived class, the id of the base that it lies on */
} Node;

typedef struct {
    GSequence *nodes;
    guint features;
} Frontier;

typedef struct {
    PlPlanBuilder *builder;
    Frontier *frontier; /* of the node in hand */
    guint order;
    uint64_t elements_left; /* to sum in long arrays, each of which costs a load at every measured call */
} FeatureSearch;

static int cheapest_first(gconstpointer left, gconstpointer right, gpointer unused)
{
    (void)unused;
    const Node *a = left, *b = right;
    return a->cost != b->cost ? (int)(a->cost - b->cost) : (int)(a->order - b->order);
}

static void node_free(gpointer node)
{
    g_free(((Node *)node)->name);
    g_free(node);
}

/* Takes @name. The new node may still be changed, but for its cost. */
static Node *push(FeatureSearch *search, const Node *from, const PlValue *value, char *name, guint cost)
{
    Node *node = g_memdup2(from, sizeof *from);
    node->value = *value;
    node->holder = (PlValue){ 0 };
    node->name = name;
    node->cost += cost;
    node->nesting++;
    node->subobject_of = 0;
    node->order = search->order++;
    g_sequence_insert_sorted(search->frontier->nodes, node, cheapest_first, NULL);
    return node;
}

static gboolean add_derived(FeatureSearch *search,
                            gboolean (*add)(PlPlanBuilder *, const PlValue *, const char *),
                            const PlValue *value, const char *verb, const char *name)
{
    g_autofree char *text = g_strdup_printf("%s(%s)", verb, name);
    return add(search->builder, value, text);
}

static gboolean add_length(FeatureSearch *search, const Node *node)
{
    return add_derived(search, search->builder->dialect->add_length, &node->value, "len", node->name);
}

static gboolean add_type(FeatureSearch *search, const Node *node)
{
    return add_derived(search, search->builder->dialect->add_type, &node->value, "type", node->name);
}

/* A subobject's bases are subobjects of their own, or the class that they all derive from. Virtual ones have
 * none. */
static gboolean is_known_base(PlPlanBuilder *builder, const Node *node, Dwarf_Die *part, Dwarf_Die *type)
{
    return node->subobject_of && dwarf_tag(part) == DW_TAG_inheritance &&
           (!pl_die_number(part, DW_AT_virtuality, 0) ||
            pl_debug_type_id(builder->debug, type) == node->subobject_of);
}

static void push_field(FeatureSearch *search, const Node *node, const char *name, PlValue *field)
{
    Node *next = name ? push(search, node, field, g_strdup_printf("%s.%s", node->name, name),
                             pl_name_hints_cost(search->builder, name, field))
                      : push(search, node, field, g_strdup(node->name), 0);
    next->holder = node->value;
}

static void push_members(FeatureSearch *search, const Node *node, GArray *members)
{
    for (guint i = 0; i < members->len; i++) {
        PlMember *member = &g_array_index(members, PlMember, i);
        if (!member->name || !pl_name_hints_is_internal(member->name))
            push_field(search, node, member->name, &member->value);
    }
}

static void expand_fields(FeatureSearch *search, const Node *node, Dwarf_Die *type)
{
    PlPlanBuilder *builder = search->builder;
    PlValue previous = { 0 };
    const char *previous_name = NULL;
    PL_EACH_CHILD (part, type) {
        PlMember member;
        if (!pl_member_of(builder, &node->value, &part, &member) ||
            (member.name && pl_name_hints_is_internal(member.name)) ||
            is_known_base(builder, node, &part, &member.value.type))
            continue;
        const char *name = member.name;
        PlValue field = member.value;
        push_field(search, node, name, &field);
        if (!name)
            continue;
        if (previous_name && node->pointers <= 1 &&
            pl_is_range(builder, &previous, previous_name, &field, name)) {
            g_autofree char *distance =
                g_strdup_printf("distance(%s.%s,%s.%s)", node->name, previous_name, node->name, name);
            pl_add_distance_feature(builder, &previous, &field, distance);
        }
        previous = field;
        previous_name = name;
    }
}

static void expand_record(FeatureSearch *search, const Node *node, Dwarf_Die *type)
{
    Node complete = *node;
    complete.value.type = *type;
    gboolean is_union = dwarf_tag(type) == DW_TAG_union_type;
    g_autoptr(GArray) members = is_union ? pl_live_members(search->builder, &complete.value,
                                                           node->holder.type.addr ? &node->holder : NULL)
                                         : pl_variants(search->builder, &complete.value);
    if (!is_union)
        pl_add_number_feature(search->builder, &complete.value, node->name); /* which variant is live */
    push_members(search, &complete, members);
    if (!is_union)
        expand_fields(search, &complete, type);
}

static void expand_descriptor(FeatureSearch *search, const Node *node, Dwarf_Die *type)
{
    guint rank = pl_descriptor_rank(type);
    for (guint dimension = 0; dimension <= (rank > 1 ? rank : 0); dimension++) {
        g_autofree char *name = dimension ? g_strdup_printf("size(%s,%u)", node->name, dimension)
                                          : g_strdup_printf("size(%s)", node->name);
        pl_add_size_feature(search->builder, &node->value, dimension, name);
    }
}

/* NULL for an element of a Fortran array of several dimensions. */
static char *element_name(const FeatureSearch *search, const Node *node, Dwarf_Die *type, int index)
{
    int first;
    if (!search->builder->dialect->is_like_fortran)
        return g_strdup_printf("%s[%d]", node->name, index);
    return pl_type_first_index(type, &first) ? g_strdup_printf("%s(%d)", node->name, first + index) : NULL;
}

static void expand_array(FeatureSearch *search, const Node *node, Dwarf_Die *type)
{
    uint64_t length = pl_type_length(type);
    PlValue element;
    if (add_length(search, node) || !pl_value_element(&node->value, 0, &element))
        return;
    uint64_t price = length > MOST_ELEMENTS ? length : 0;
    gboolean is_summed = length > 1 && price <= search->elements_left &&
                         add_derived(search, pl_add_sum_feature, &node->value, "sum", node->name);
    search->elements_left -= is_summed ? price : 0;
    if (length > (is_summed ? MOST_ELEMENTS : MOST_RECORD_ELEMENTS))
        return;
    for (int i = 0; i < (int)length && pl_value_element(&node->value, i, &element); i++) {
        char *name = element_name(search, node, type, i);
        if (name)
            push(search, node, &element, name, COST_ELEMENT);
    }
}

static void expand_dynamic_type(FeatureSearch *search, const Node *node)
{
    if (!add_type(search, node))
        return;
    Dwarf_Die type = node->value.type;
    const GArray *subobjects = pl_hierarchy_subobjects(search->builder->binary, &type);
    for (guint i = 0; i < MIN(subobjects->len, MOST_SUBOBJECTS); i++) {
        const PlSubobject *subobject = &g_array_index(subobjects, PlSubobject, i);
        PlValue value;
        if (!pl_value_subobject(search->builder, &node->value, subobject, &value))
            return;
        push(search, node, &value, g_strdup(node->name), COST_NESTING + lround(-log2(subobject->share)))
            ->subobject_of = pl_debug_type_id(search->builder->debug, &type);
    }
}

static void expand_pointer(FeatureSearch *search, const Node *node, Dwarf_Die *type)
{
    PlValue target;
    gboolean is_reference = pl_is_reference(search->builder, type);
    /* Volatile data may be a device's, which reading would disturb. */
    if (node->pointers == MOST_POINTERS ||
        (pl_type_kind(type) != PL_KIND_RECORD && pl_type_is_volatile(type)) || add_length(search, node) ||
        !pl_value_follow(search->builder, &node->value, &target))
        return;
    PlKind kind = pl_type_kind(&target.type);
    /* The first byte of a structure's buffer is data, and no input. */
    if (node->nesting && kind == PL_KIND_NUMBER &&
        (pl_type_encoding(&target.type) == DW_ATE_unsigned_char ||
         (!is_reference && g_strcmp0(dwarf_diename(&target.type), "u8") == 0)))
        return;
    gboolean needs_star = !is_reference && !pl_pointer_stands_for(&target.type);
    const PlPointerUse *use = pl_draft_use(search->builder, target.address);
    guint cost = !node->nesting ? 0 : use && use->fields ? COST_FOLLOWED_POINTER : COST_POINTER;
    cost += target.type.addr == node->owner ? COST_SAME_TYPE : 0;
    Node *next = push(search, node, &target, g_strconcat(needs_star ? "*" : "", node->name, NULL), cost);
    next->pointers++;
    next->owner = target.type.addr;
    next->nesting = 0;
}

/* A record that holds a pointer and, beside it, the dynamic type of its target. */
static void expand_polymorphic(FeatureSearch *search, const Node *node)
{
    PlPlanBuilder *builder = search->builder;
    if (!builder->dialect->add_dynamic_members || !add_type(search, node) || node->pointers == MOST_POINTERS)
        return;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(PlMember));
    builder->dialect->add_dynamic_members(builder, &node->value, members);
    Node target = *node;
    target.pointers++;
    target.cost += (node->nesting ? COST_POINTER : COST_NESTING) + g_bit_storage(members->len);
    g_array_set_size(members, MIN(members->len, MOST_SUBOBJECTS));
    push_members(search, &target, members);
}

static void expand(FeatureSearch *search, const Node *node)
{
    PlPlanBuilder *builder = search->builder;
    Dwarf_Die type = node->value.type;
    PlValue content;
    if (strlen(node->name) > MOST_NAME || node->nesting > PL_MOST_NESTING)
        return;
    switch (pl_type_kind(&type)) {
    case PL_KIND_NUMBER:
    case PL_KIND_ENUM:
    case PL_KIND_STRING:
        if (!pl_add_number_feature(builder, &node->value, node->name))
            add_length(search, node);
        break;
    case PL_KIND_POINTER:
    case PL_KIND_REFERENCE:
        expand_pointer(search, node, &type);
        break;
    case PL_KIND_ARRAY:
        if (pl_type_has_descriptor(&type))
            expand_descriptor(search, node, &type);
        else
            expand_array(search, node, &type);
        break;
    case PL_KIND_RECORD:
        if (pl_value_unwrap(builder, &node->value, &content)) {
            push(search, node, &content, g_strdup(node->name), 0);
        } else if (builder->dialect->is_opaque(builder->debug, &type)) {
            expand_polymorphic(search, node);
            if (!add_length(search, node))
                expand_pointer(search, node, &type);
        } else if (pl_type_complete(builder->debug, &type)) {
            expand_record(search, node, &type);
            if (node->pointers && !node->nesting)
                expand_dynamic_type(search, node);
        }
        break;
    default:
        break;
    }
}

static const Node *first_of(const Frontier *frontier)
{
    return g_sequence_is_empty(frontier->nodes) ? NULL
                                                : g_sequence_get(g_sequence_get_begin_iter(frontier->nodes));
}

static Frontier *most_promising(Frontier *frontiers, guint count)
{
    Frontier *best = NULL;
    guint least = G_MAXUINT;
    for (Frontier *frontier = frontiers; frontier < frontiers + count; frontier++) {
        const Node *node = first_of(frontier);
        if (node && node->cost + frontier->features / FEATURES_PER_COST < least) {
            least = node->cost + frontier->features / FEATURES_PER_COST;
            best = frontier;
        }
    }
    return best;
}

static char *describe_left_out(const Frontier *frontiers, guint count)
{
    guint left = 0;
    g_autoptr(GString) examples = g_string_new(NULL);
    for (const Frontier *frontier = frontiers; frontier < frontiers + count; frontier++) {
        left += g_sequence_get_length(frontier->nodes);
        if (first_of(frontier) && examples->len < MOST_NAME)
            g_string_append_printf(examples, "%s%s", examples->len ? ", " : "", first_of(frontier)->name);
    }
    g_autofree char *valid = g_utf8_make_valid(examples->str, -1);
    return left ? g_strdup_printf("%u less likely fields and what lies behind them, such as %s", left, valid)
                : NULL;
}

void pl_search_features(PlPlanBuilder *builder, const GArray *parameters, const GArray *globals, guint budget)
{
    /* Each parameter has a frontier of its own, and the globals share the last. */
    guint count = parameters->len + 1;
    g_autofree Frontier *frontiers = g_new0(Frontier, count);
    FeatureSearch search = { .builder = builder, .elements_left = budget * ELEMENTS_PER_FEATURE };
    for (guint i = 0; i < count; i++)
        frontiers[i].nodes = g_sequence_new(node_free);
    for (guint i = 0; i < parameters->len + globals->len; i++) {
        gboolean is_global = i >= parameters->len;
        const PlRoot *root = is_global ? &g_array_index(globals, PlRoot, i - parameters->len)
                                       : &g_array_index(parameters, PlRoot, i);
        search.frontier = &frontiers[MIN(i, count - 1)];
        push(&search, &(Node){ 0 }, &root->value, g_strdup(root->name), is_global ? COST_GLOBAL : 0)
            ->nesting = 0;
    }

    const PlFeaturePlan *plan = builder->plan;
    for (guint step = 0;
         step < MOST_STEPS && plan->features->len < budget && plan->reads->len < PL_MAX_READS &&
         (search.frontier = most_promising(frontiers, count));
         step++) {
        GSequenceIter *first = g_sequence_get_begin_iter(search.frontier->nodes);
        guint before = plan->features->len;
        expand(&search, g_sequence_get(first));
        g_sequence_remove(first);
        search.frontier->features += plan->features->len - before;
    }
    builder->plan->left_out = describe_left_out(frontiers, count);
    for (guint i = 0; i < count; i++)
        g_sequence_free(frontiers[i].nodes);
}
