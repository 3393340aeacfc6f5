#include "capture/sample/probe_map.h"

#include "guest/wire/plan.h"

#include <stdlib.h>
#include <unistd.h>

enum { LEAST_SWEPT = 1 << 16, SWEEP_DELAY = 2 };

typedef struct {
    guint64 size, value;
    const PlCopy *copies; /* NULL for a stub */
    guint32 copy_count, update;
} CodeEntry;

struct PlProbeMap {
    const PlSession *session;
    GTree *code_log;      /* CodeEntry * by address */
    guint64 taken, begun; /* positions in the log; the second as of the last update */
    guint32 update;
    guint sweep_at;
};

static int by_address(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused)
{
    return (GPOINTER_TO_SIZE(left) > GPOINTER_TO_SIZE(right)) -
           (GPOINTER_TO_SIZE(left) < GPOINTER_TO_SIZE(right));
}

PlProbeMap *pl_probe_map_new(const PlSession *session)
{
    PlProbeMap *map = g_new0(PlProbeMap, 1);
    map->session = session;
    map->code_log = g_tree_new_full(by_address, NULL, NULL, g_free);
    map->sweep_at = LEAST_SWEPT;
    return map;
}

void pl_probe_map_free(PlProbeMap *map)
{
    g_tree_unref(map->code_log);
    g_free(map);
}

/* The program can write to the log, so the plan is checked to lie in the arena. */
static gboolean describe_area(const PlSession *session, guint64 offset, CodeEntry *code_entry)
{
    if (offset > PL_ARENA_SIZE - sizeof(PlPlan) || offset % _Alignof(PlPlan))
        return FALSE;
    PlPlan plan = *(const PlPlan *)(session->arena + offset);
    guint64 copies = offset + sizeof plan + plan.patch_count * sizeof(PlPatch) +
                     plan.fix_count * sizeof(PlFix) + plan.copies;
    if (copies + plan.copy_count * sizeof(PlCopy) > PL_ARENA_SIZE || copies % _Alignof(PlCopy))
        return FALSE;
    code_entry->size = plan.image_size;
    code_entry->copies = (const PlCopy *)(session->arena + copies);
    code_entry->copy_count = plan.copy_count;
    return TRUE;
}

static gboolean is_mapped(GHashTable *spaces, guint64 address)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, spaces);
    for (gpointer space; g_hash_table_iter_next(&each, NULL, &space);)
        if (pl_address_space_find(space, address))
            return TRUE;
    return FALSE;
}

/* The latest entries are spared, since the mappings of their processes may not have been read yet. */
static void sweep(PlProbeMap *map, GHashTable *spaces)
{
    g_autoptr(GPtrArray) dead = g_ptr_array_new();
    guint64 page = 0, page_size = sysconf(_SC_PAGESIZE);
    gboolean is_alive = FALSE;
    for (GTreeNode *node = g_tree_node_first(map->code_log); node; node = g_tree_node_next(node)) {
        guint64 address = GPOINTER_TO_SIZE(g_tree_node_key(node));
        if (address / page_size != page)
            is_alive = is_mapped(spaces, address);
        page = address / page_size;
        if (!is_alive && map->update - ((CodeEntry *)g_tree_node_value(node))->update >= SWEEP_DELAY)
            g_ptr_array_add(dead, g_tree_node_key(node));
    }
    for (guint i = 0; i < dead->len; i++)
        g_tree_remove(map->code_log, dead->pdata[i]);
    map->sweep_at = MAX(LEAST_SWEPT, 2 * g_tree_nnodes(map->code_log));
}

void pl_probe_map_update(PlProbeMap *map, GHashTable *spaces)
{
    const PlCodeLog *log = &map->session->code_log;
    guint64 count = __atomic_load_n(&log->count, __ATOMIC_ACQUIRE);
    map->update++;
    if (count - map->taken > PL_CODE_LOG)
        map->taken = count - PL_CODE_LOG;
    for (; map->taken != count; map->taken++) {
        const PlCodeEntry *entry = &log->ring[map->taken % PL_CODE_LOG];
        gboolean is_whole = __atomic_load_n(&entry->number, __ATOMIC_ACQUIRE) == map->taken + 1;
        if (!is_whole && map->taken >= map->begun) /* Its writer gets until the next update. */
            break;
        CodeEntry code_entry = { .size = PL_STUB_SIZE, .value = entry->value, .update = map->update };
        if (is_whole && (!entry->plan || describe_area(map->session, entry->plan, &code_entry)))
            g_tree_insert(map->code_log, GSIZE_TO_POINTER(entry->address),
                          g_memdup2(&code_entry, sizeof code_entry));
    }
    map->begun = count;
    if ((guint)g_tree_nnodes(map->code_log) >= map->sweep_at)
        sweep(map, spaces);
}

static const CodeEntry *code_entry_at(const PlProbeMap *map, guint64 pc, guint64 *offset)
{
    GTreeNode *after = g_tree_upper_bound(map->code_log, GSIZE_TO_POINTER(pc));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(map->code_log);
    const CodeEntry *code_entry = node ? g_tree_node_value(node) : NULL;
    *offset = node ? pc - GPOINTER_TO_SIZE(g_tree_node_key(node)) : 0;
    return code_entry && *offset < code_entry->size ? code_entry : NULL;
}

guint64 pl_probe_map_stub(const PlProbeMap *map, guint64 pc)
{
    guint64 offset;
    const CodeEntry *code_entry = code_entry_at(map, pc, &offset);
    return code_entry && !code_entry->copies ? code_entry->value : 0;
}

/* The mark before a function's copies has the offset of the first, and sorts before it. */
static int by_offset(const void *offset, const void *element)
{
    const PlCopy *copy = element;
    guint64 sought = *(const guint64 *)offset;
    return sought == copy->offset ? !copy->address : sought < copy->offset ? -1 : 1;
}

gboolean pl_probe_map_trampoline(const PlProbeMap *map, guint64 pc, guint64 *original)
{
    guint64 offset;
    const CodeEntry *area = code_entry_at(map, pc, &offset);
    if (!area || !area->copies)
        return FALSE;
    const PlCopy *copy = bsearch(&offset, area->copies, area->copy_count, sizeof *copy, by_offset);
    *original = copy ? area->value + copy->address : 0;
    return TRUE;
}
