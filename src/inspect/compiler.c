#include "inspect/compiler.h"

#include "profile/metric.h"

enum { FIRST_PAGE_END = 4096 };

typedef struct {
    PlRead read;
    PlDraft a, b;
    int position; /* in the plan, or -1 */
} Draft;

void pl_compiler_init(PlCompiler *compiler, PlBinary *binary, uint64_t entry)
{
    *compiler = (PlCompiler){
        .binary = binary,
        .debug = pl_debug_of(binary),
        .entry = entry,
        .facts = pl_facts_new(),
        .callee_facts = pl_facts_new(),
        .plan = pl_feature_plan_new(),
        .drafts = g_array_new(FALSE, FALSE, sizeof(Draft)),
        .planned = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
}

void pl_compiler_clear(PlCompiler *compiler)
{
    pl_facts_free(compiler->facts);
    pl_facts_free(compiler->callee_facts);
    g_clear_pointer(&compiler->plan, pl_feature_plan_free);
    g_array_unref(compiler->drafts);
    g_hash_table_unref(compiler->planned);
}

PlDraft pl_draft(PlCompiler *compiler, PlRead read, PlDraft a, PlDraft b)
{
    Draft draft = { read, a, b, -1 };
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

PlField pl_field_of(PlDraft draft, PlEncoding encoding, double factor)
{
    return (PlField){ .read = draft, .high_read = draft, .bits = 64, .encoding = encoding, .factor = factor };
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
