#include "capture/inspect/plan_builder.h"

#include "data/profile/guess.h"

enum { FIRST_PAGE_END = 4096 };

typedef struct {
    PlRead read;
    PlDraft a, b;
    const GArray *bounds;
    int position; /* in the plan, or -1 */
} Draft;

void pl_builder_init(PlPlanBuilder *builder, PlBinary *binary, PlRange code)
{
    *builder = (PlPlanBuilder){
        .binary = binary,
        .debug = pl_debug_of(binary),
        .code = code,
        .scan = pl_code_scan_new(),
        .callee_scan = pl_code_scan_new(),
        .uses = pl_argument_uses_find(
            &binary->image, pl_debug_of(binary) ? code : (PlRange){ 0 }), /* Only typed data need it. */
        .plan = pl_feature_plan_new(),
        .drafts = g_array_new(FALSE, FALSE, sizeof(Draft)),
        .planned = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .planned_bounds = g_hash_table_new(NULL, NULL),
    };
}

void pl_builder_clear(PlPlanBuilder *builder)
{
    pl_code_scan_free(builder->scan);
    pl_code_scan_free(builder->callee_scan);
    pl_argument_uses_free(builder->uses);
    g_clear_pointer(&builder->plan, pl_feature_plan_free);
    g_array_unref(builder->drafts);
    g_hash_table_unref(builder->planned);
    g_hash_table_unref(builder->planned_bounds);
}

PlDraft pl_draft(PlPlanBuilder *builder, PlRead read, PlDraft a, PlDraft b)
{
    Draft draft = { read, a, b, NULL, -1 };
    g_array_append_val(builder->drafts, draft);
    return builder->drafts->len - 1;
}

PlDraft pl_draft_source(PlPlanBuilder *builder, PlReadKind kind, int64_t offset)
{
    return pl_draft(builder, (PlRead){ .kind = kind, .offset = offset }, 0, 0);
}

PlDraft pl_draft_unless_null(PlPlanBuilder *builder, PlDraft address)
{
    return pl_draft(builder, (PlRead){ .kind = PL_READ_IF_WITHIN, .offset = 1, .limit = G_MAXINT64 }, address,
                    address);
}

PlDraft pl_draft_if_present(PlPlanBuilder *builder, PlDraft a, PlDraft b)
{
    return pl_draft(builder, (PlRead){ .kind = PL_READ_IF_BITS }, a, b);
}

PlDraft pl_draft_load(PlPlanBuilder *builder, PlDraft address, int64_t offset, unsigned size)
{
    /* A null pointer plus a large offset could land in a mapped page. But a bias of 0 is no null pointer. */
    if (offset >= FIRST_PAGE_END &&
        g_array_index(builder->drafts, Draft, address).read.kind != PL_READ_OBJECT)
        address = pl_draft_unless_null(builder, address);
    PlRead read = { .kind = PL_READ_LOAD, .size = size, .offset = offset };
    return pl_draft(builder, read, address, address);
}

PlDraft pl_draft_add(PlPlanBuilder *builder, PlDraft a, PlDraft b, int64_t factor)
{
    return pl_draft(builder, (PlRead){ .kind = PL_READ_ADD, .offset = factor }, a, b);
}

PlDraft pl_draft_if_among(PlPlanBuilder *builder, PlDraft a, PlDraft b, const GArray *bounds)
{
    PlDraft draft = pl_draft(builder, (PlRead){ .kind = PL_READ_IF_AMONG, .limit = bounds->len }, a, b);
    g_array_index(builder->drafts, Draft, draft).bounds = bounds;
    return draft;
}

const PlPointerUse *pl_draft_use(const PlPlanBuilder *builder, PlDraft draft)
{
    const Draft *known = &g_array_index(builder->drafts, Draft, draft);
    switch (known->read.kind) {
    case PL_READ_REGISTER:
        for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++)
            if (pl_argument_registers[i].position == known->read.offset)
                return &builder->uses->arguments[i];
        return NULL;
    case PL_READ_LOAD:
        return pl_pointer_use_field(pl_draft_use(builder, known->a), known->read.offset);
    case PL_READ_ADD: /* The start of a whole object is nearly always that of its base. */
    case PL_READ_IF_WITHIN:
    case PL_READ_IF_BITS:
    case PL_READ_IF_AMONG:
        return pl_draft_use(builder, known->a);
    default:
        return NULL;
    }
}

PlField pl_field_of(PlDraft draft, PlEncoding encoding, double factor)
{
    return (PlField){ .read = draft, .high_read = draft, .bits = 64, .encoding = encoding, .factor = factor };
}

static guint plan_bounds(PlPlanBuilder *builder, const GArray *bounds)
{
    if (!g_hash_table_contains(builder->planned_bounds, bounds)) {
        g_hash_table_insert(builder->planned_bounds, (gpointer)bounds,
                            GUINT_TO_POINTER(builder->plan->bounds->len));
        g_array_append_vals(builder->plan->bounds, bounds->data, bounds->len);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(builder->planned_bounds, bounds));
}

/* The position in the plan of @index, or -1 if there is no room. */
static int plan_draft(PlPlanBuilder *builder, PlDraft index)
{
    Draft *draft = &g_array_index(builder->drafts, Draft, index);
    if (draft->position >= 0)
        return draft->position;
    PlRead read = draft->read;
    if (read.kind >= PL_READ_LOAD) {
        int a = plan_draft(builder, draft->a), b = plan_draft(builder, draft->b);
        if (a < 0 || b < 0)
            return -1;
        read.a = a;
        read.b = b;
    }
    if (draft->bounds)
        read.offset = plan_bounds(builder, draft->bounds);
    g_autoptr(GBytes) key = g_bytes_new(&read, sizeof read);
    gpointer known;
    if (g_hash_table_lookup_extended(builder->planned, key, NULL, &known))
        return draft->position = GPOINTER_TO_INT(known);
    GArray *reads = builder->plan->reads;
    if (reads->len == PL_MAX_READS)
        return -1;
    draft->position = reads->len;
    g_hash_table_insert(builder->planned, g_steal_pointer(&key), GINT_TO_POINTER(draft->position));
    g_array_append_val(reads, read);
    return draft->position;
}

gboolean pl_builder_accept(PlPlanBuilder *builder, PlFeature *feature)
{
    for (guint i = 0; i < feature->fields->len; i++) {
        PlField *field = &g_array_index(feature->fields, PlField, i);
        int read = plan_draft(builder, field->read), high_read = plan_draft(builder, field->high_read);
        if (read < 0 || high_read < 0) {
            pl_feature_free(feature);
            return FALSE;
        }
        field->read = read;
        field->high_read = high_read;
    }
    g_autofree char *name = feature->name;
    feature->name = pl_feature_name_apart(name);
    g_ptr_array_add(builder->plan->features, feature);
    return TRUE;
}

gboolean pl_builder_accept_field(PlPlanBuilder *builder, const char *name, PlOrigin origin, PlField field)
{
    return pl_builder_accept_label(builder, name, origin, field, NULL);
}

gboolean pl_builder_accept_label(PlPlanBuilder *builder, const char *name, PlOrigin origin, PlField field,
                                 GHashTable *enumerators)
{
    PlFeature *feature = pl_feature_new(name, origin);
    feature->enumerators = enumerators ? g_hash_table_ref(enumerators) : NULL;
    g_array_append_val(feature->fields, field);
    return pl_builder_accept(builder, feature);
}
