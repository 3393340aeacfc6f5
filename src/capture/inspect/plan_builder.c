#include "capture/inspect/plan_builder.h"

#include "data/profile/guess.h"

enum { FIRST_PAGE_END = 4096 };

typedef struct {
    PlRead read;
    PlDraft a, b;
    const GArray *bounds;
    int position; /* in the plan, or -1 */
} Draft;

void pl_compiler_init(PlCompiler *compiler, PlBinary *binary, PlRange code)
{
    *compiler = (PlCompiler){
        .binary = binary,
        .debug = pl_debug_of(binary),
        .entry = code.start,
        .facts = pl_facts_new(),
        .callee_facts = pl_facts_new(),
        .trails = pl_trails_follow(&binary->image,
                                   pl_debug_of(binary) ? code : (PlRange){ 0 }), /* They rank fields. */
        .plan = pl_feature_plan_new(),
        .drafts = g_array_new(FALSE, FALSE, sizeof(Draft)),
        .planned = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .planned_bounds = g_hash_table_new(NULL, NULL),
    };
}

void pl_compiler_clear(PlCompiler *compiler)
{
    pl_facts_free(compiler->facts);
    pl_facts_free(compiler->callee_facts);
    pl_trails_free(compiler->trails);
    g_clear_pointer(&compiler->plan, pl_feature_plan_free);
    g_array_unref(compiler->drafts);
    g_hash_table_unref(compiler->planned);
    g_hash_table_unref(compiler->planned_bounds);
}

PlDraft pl_draft(PlCompiler *compiler, PlRead read, PlDraft a, PlDraft b)
{
    Draft draft = { read, a, b, NULL, -1 };
    g_array_append_val(compiler->drafts, draft);
    return compiler->drafts->len - 1;
}

PlDraft pl_draft_source(PlCompiler *compiler, PlReadKind kind, int64_t offset)
{
    return pl_draft(compiler, (PlRead){ .kind = kind, .offset = offset }, 0, 0);
}

PlDraft pl_draft_unless_null(PlCompiler *compiler, PlDraft address)
{
    return pl_draft(compiler, (PlRead){ .kind = PL_READ_IF_WITHIN, .offset = 1, .limit = G_MAXINT64 },
                    address, address);
}

PlDraft pl_draft_load(PlCompiler *compiler, PlDraft address, int64_t offset, unsigned size)
{
    /* A null pointer plus a large offset could land in a mapped page. But a bias of 0 is no null pointer. */
    if (offset >= FIRST_PAGE_END &&
        g_array_index(compiler->drafts, Draft, address).read.kind != PL_READ_OBJECT)
        address = pl_draft_unless_null(compiler, address);
    PlRead read = { .kind = PL_READ_LOAD, .size = size, .offset = offset };
    return pl_draft(compiler, read, address, address);
}

PlDraft pl_draft_add(PlCompiler *compiler, PlDraft a, PlDraft b, int64_t factor)
{
    return pl_draft(compiler, (PlRead){ .kind = PL_READ_ADD, .offset = factor }, a, b);
}

PlDraft pl_draft_if_among(PlCompiler *compiler, PlDraft a, PlDraft b, const GArray *bounds)
{
    PlDraft draft = pl_draft(compiler, (PlRead){ .kind = PL_READ_IF_AMONG, .limit = bounds->len }, a, b);
    g_array_index(compiler->drafts, Draft, draft).bounds = bounds;
    return draft;
}

const PlTrail *pl_draft_trail(const PlCompiler *compiler, PlDraft draft)
{
    const Draft *known = &g_array_index(compiler->drafts, Draft, draft);
    switch (known->read.kind) {
    case PL_READ_REGISTER:
        for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++)
            if (pl_argument_registers[i].position == known->read.offset)
                return &compiler->trails->arguments[i];
        return NULL;
    case PL_READ_LOAD:
        return pl_trail_field(pl_draft_trail(compiler, known->a), known->read.offset);
    case PL_READ_ADD: /* The start of a whole object is nearly always that of its base. */
    case PL_READ_IF_WITHIN:
    case PL_READ_IF_AMONG:
        return pl_draft_trail(compiler, known->a);
    default:
        return NULL;
    }
}

PlField pl_field_of(PlDraft draft, PlEncoding encoding, double factor)
{
    return (PlField){ .read = draft, .high_read = draft, .bits = 64, .encoding = encoding, .factor = factor };
}

static guint plan_bounds(PlCompiler *compiler, const GArray *bounds)
{
    if (!g_hash_table_contains(compiler->planned_bounds, bounds)) {
        g_hash_table_insert(compiler->planned_bounds, (gpointer)bounds,
                            GUINT_TO_POINTER(compiler->plan->bounds->len));
        g_array_append_vals(compiler->plan->bounds, bounds->data, bounds->len);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(compiler->planned_bounds, bounds));
}

/* The position in the plan of @index, or -1 if there is no room. */
static int plan_draft(PlCompiler *compiler, PlDraft index)
{
    Draft *draft = &g_array_index(compiler->drafts, Draft, index);
    if (draft->position >= 0)
        return draft->position;
    PlRead read = draft->read;
    if (read.kind >= PL_READ_LOAD) {
        int a = plan_draft(compiler, draft->a), b = plan_draft(compiler, draft->b);
        if (a < 0 || b < 0)
            return -1;
        read.a = a;
        read.b = b;
    }
    if (draft->bounds)
        read.offset = plan_bounds(compiler, draft->bounds);
    g_autoptr(GBytes) key = g_bytes_new(&read, sizeof read);
    gpointer known;
    if (g_hash_table_lookup_extended(compiler->planned, key, NULL, &known))
        return draft->position = GPOINTER_TO_INT(known);
    GArray *reads = compiler->plan->reads;
    if (reads->len == PL_MAX_READS)
        return -1;
    draft->position = reads->len;
    g_hash_table_insert(compiler->planned, g_steal_pointer(&key), GINT_TO_POINTER(draft->position));
    g_array_append_val(reads, read);
    return draft->position;
}

gboolean pl_compiler_accept(PlCompiler *compiler, PlFeature *feature)
{
    for (guint i = 0; i < feature->fields->len; i++) {
        PlField *field = &g_array_index(feature->fields, PlField, i);
        int read = plan_draft(compiler, field->read), high_read = plan_draft(compiler, field->high_read);
        if (read < 0 || high_read < 0) {
            pl_feature_free(feature);
            return FALSE;
        }
        field->read = read;
        field->high_read = high_read;
    }
    g_autofree char *name = feature->name;
    feature->name = pl_feature_name_apart(name);
    g_ptr_array_add(compiler->plan->features, feature);
    return TRUE;
}

gboolean pl_compiler_accept_field(PlCompiler *compiler, char *name, PlField field)
{
    PlFeature *feature = pl_feature_new(name);
    g_array_append_val(feature->fields, field);
    return pl_compiler_accept(compiler, feature);
}
