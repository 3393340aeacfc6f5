#include "capture/inspect/name_hints.h"

#include "capture/inspect/dialect.h"

#include <string.h>

enum {
    COST_STRUCTURE = 1, /* It only groups other fields. */
    COST_READ = 1,
    COST_READ_BY_CALLEE = 2,
    COST_NEAR_TOUCHED = 4, /* The code has its offset, though perhaps in another structure. */
    COST_FAR_TOUCHED = 6,  /* A callee's code has. */
    COST_SIZE = 3,
    COST_SETTING = 4,
    COST_FIELD = 8,
    COST_RESERVED = 12,
    TELLING_OFFSET = 512, /* Few structures are so long that an offset could be another's. */
};

static gboolean has_word(const char *lower_name, const char *const *words)
{
    for (; *words; words++)
        if (strstr(lower_name, *words))
            return TRUE;
    return FALSE;
}

static guint cost_by_name(const char *name)
{
    static const char *const sizes[] = { "size", "len",  "count", "cnt",   "num",    "used", "records",
                                         "rows", "elem", "items", "width", "height", NULL };
    static const char *const settings[] = { "depth", "level", "total",   "type", "mode",
                                            "kind",  "stat",  "threads", NULL };
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (has_word(lower, sizes) || g_str_has_prefix(name, "sz") ||
        (name[0] == 'n' && (!name[1] || name[1] == '_' || g_ascii_isupper(name[1]))))
        return COST_SIZE;
    return has_word(lower, settings) ? COST_SETTING : COST_FIELD;
}

static guint cost_by_code(const PlPlanBuilder *builder, PlValue *field)
{
    if (field->piece_count)
        return COST_READ;
    const PlPointerUse *use = pl_pointer_use_field(pl_draft_use(builder, field->address), field->offset);
    if (use && use->is_read)
        return use->depth ? COST_READ_BY_CALLEE : COST_READ;
    uint64_t size = pl_type_size(&field->type);
    guint discount = !use && field->offset >= TELLING_OFFSET ? COST_NEAR_TOUCHED - COST_READ_BY_CALLEE : 0;
    return pl_code_scan_mentions(builder->scan->offsets, field->offset, size) ? COST_NEAR_TOUCHED - discount
           : pl_code_scan_mentions(builder->callee_scan->offsets, field->offset, size)
               ? COST_FAR_TOUCHED - discount
               : COST_FIELD;
}

guint pl_name_hints_cost(const PlPlanBuilder *builder, const char *name, PlValue *field)
{
    gboolean is_record = pl_type_kind(&field->type) == PL_KIND_RECORD;
    gboolean has_length = is_record || field->has_length || pl_type_has_descriptor(&field->type);
    if (g_str_has_prefix(name, "__"))
        return COST_RESERVED;
    if (is_record && !builder->dialect->is_opaque(builder->debug, &field->type))
        return COST_STRUCTURE;
    return MIN(cost_by_code(builder, field), has_length ? COST_SIZE : cost_by_name(name));
}

gboolean pl_name_hints_is_internal(const char *name)
{
    static const char *const of_locks[] = { "__data", "__size", "__align", NULL };
    return g_str_has_prefix(name, "_vptr") || g_str_has_prefix(name, "_IO_") ||
           g_strv_contains(of_locks, name);
}
