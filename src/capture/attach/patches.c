#include "capture/attach/patches.h"

#include <string.h>

/* A function's jump, its islands and the short branches to those lie this near, and must change at once. */
enum { SHORT_REACH = 320 };

typedef struct {
    const PlProcess *process;
    guint64 bias;
    PlRange area;
    PlPlan plan;
    PlPatch *patches;
} Patched;

static void clear_patched(gpointer object)
{
    g_free(((Patched *)object)->patches);
}

static gboolean read_patched(const PlProcess *process, const PlLoadedObject *loaded, Patched *object)
{
    *object = (Patched){ .process = process, .bias = loaded->bias };
    PlPlan *plan = &object->plan;
    if (!loaded->plan || !pl_process_read(process, (guint64)loaded->plan, plan, sizeof *plan) ||
        plan->patch_count > PL_ARENA_SIZE / sizeof(PlPatch) ||
        plan->copy_count > PL_ARENA_SIZE / sizeof(PlCopy))
        return FALSE;
    object->area =
        (PlRange){ (guint64)loaded->area, loaded->area ? (guint64)loaded->area + plan->image_size : 0 };
    object->patches = g_new(PlPatch, plan->patch_count);
    if (!pl_process_read(process, (guint64)loaded->plan + sizeof *plan, object->patches,
                         plan->patch_count * sizeof(PlPatch)))
        plan->patch_count = 0;
    for (guint i = 0; i < plan->patch_count; i++)
        object->patches[i].size = CLAMP(object->patches[i].size,
                                        object->patches[i].leads_to_area ? sizeof(gint32) : 1, PL_MAX_PATCH);
    return TRUE;
}

static GArray *read_objects(const PlProcess *process, const PlMappedAgent *agent)
{
    GArray *objects = g_array_new(FALSE, FALSE, sizeof(Patched));
    g_array_set_clear_func(objects, clear_patched);
    guint32 count = 0;
    pl_process_read(process, (guint64)agent->resident.object_count, &count, sizeof count);
    for (guint i = 0; i < MIN(count, PL_MAX_OBJECTS); i++) {
        PlLoadedObject loaded;
        Patched object;
        if (pl_process_read(process, (guint64)agent->resident.objects + i * sizeof loaded, &loaded,
                            sizeof loaded) &&
            read_patched(process, &loaded, &object))
            g_array_append_val(objects, object);
    }
    return objects;
}

/* See guest/agent/unwinders.h. A slot that is not bound yet leads into its own object. */
static void redirect_lookups(const Patched *object, const PlMappedAgent *agent)
{
    guint64 libc[PL_LOOKUP_COUNT] = { 0 }, bound;
    PlRange own = { object->bias + object->plan.start, object->bias + object->plan.end };
    for (PlLookup lookup = 0; lookup < PL_LOOKUP_COUNT; lookup++) {
        for (guint i = 0; i < PL_SLOTS_PER_LOOKUP && object->plan.lookup_slots[lookup][i]; i++) {
            guint64 slot = object->bias + object->plan.lookup_slots[lookup][i];
            if (pl_process_read(object->process, (guint64)agent->resident.libc_lookups, libc, sizeof libc) &&
                pl_process_read(object->process, slot, &bound, sizeof bound) &&
                (bound == libc[lookup] || pl_range_has(own, bound)))
                pl_process_write(object->process, slot, &agent->resident.own_lookups[lookup], sizeof bound);
        }
    }
}

/* Where @patch leads, now that its place holds @bytes. */
static guint64 destination_of(const Patched *object, const PlPatch *patch, const guint8 *bytes)
{
    gint32 distance;
    memcpy(&distance, bytes + patch->size - sizeof distance, sizeof distance);
    return object->bias + patch->address + patch->size + distance;
}

static void put_in(const Patched *object, const PlPatch *patch, guint8 *bytes)
{
    memcpy(bytes, patch->after, patch->size);
    if (!patch->leads_to_area)
        return;
    guint32 distance;
    memcpy(&distance, bytes + patch->size - sizeof distance, sizeof distance);
    distance += object->area.start - object->bias;
    memcpy(bytes + patch->size - sizeof distance, &distance, sizeof distance);
}

/* The agent may have retired the probe, and aimed its jump elsewhere in the area. */
static gboolean is_in(const Patched *object, const PlPatch *patch, const guint8 *bytes)
{
    return patch->leads_to_area ? pl_range_has(object->area, destination_of(object, patch, bytes))
                                : memcmp(bytes, patch->after, patch->size) == 0;
}

static void take_out(const Patched *object, const PlPatch *patch, guint8 *bytes)
{
    if (is_in(object, patch, bytes))
        memcpy(bytes, patch->before, patch->size);
}

static void take_out_if_long(const Patched *object, const PlPatch *patch, guint8 *bytes)
{
    if (patch->leads_to_area)
        take_out(object, patch, bytes);
}

typedef void (*Change)(const Patched *object, const PlPatch *patch, guint8 *bytes);

static gboolean is_near(const PlPatch *patch, const PlPatch *first)
{
    return patch->address + SHORT_REACH - first->address <= 2 * SHORT_REACH;
}

/* Makes the @change to @first, and to the patches up to @end that are near it, in one write. */
static gboolean change_near(const Patched *object, const PlPatch *first, const PlPatch *end, Change change)
{
    guint64 low = first->address, high = low;
    for (const PlPatch *patch = first; patch < end; patch++) {
        low = is_near(patch, first) ? MIN(low, patch->address) : low;
        high = is_near(patch, first) ? MAX(high, patch->address + patch->size) : high;
    }
    guint8 old[2 * SHORT_REACH + PL_MAX_PATCH], changed[sizeof old];
    if (high - low > sizeof old || !pl_process_read(object->process, object->bias + low, old, high - low))
        return FALSE;
    memcpy(changed, old, high - low);
    for (const PlPatch *patch = first; patch < end; patch++)
        if (is_near(patch, first) && patch->address >= low &&
            patch->address - low + patch->size <= high - low)
            change(object, patch, changed + (patch->address - low));
    return memcmp(old, changed, high - low) == 0 ||
           pl_process_write(object->process, object->bias + low, changed, high - low);
}

/* Those are long branches into the displaced instructions. Their copies are right with or without the rest.
 */
static gboolean change_far(const Patched *object, const PlPatch *first, const PlPatch *end, Change change)
{
    for (const PlPatch *patch = first; patch < end; patch++)
        if (!is_near(patch, first) && !change_near(object, patch, patch + 1, change))
            return FALSE;
    return TRUE;
}

static const PlPatch *end_of_group(const Patched *object, const PlPatch *first)
{
    const PlPatch *end = first;
    while (end < object->patches + object->plan.patch_count && end->group == first->group)
        end++;
    return end;
}

/* Another tool may have been here first. */
static gboolean is_untouched(const Patched *object, const PlPatch *first, const PlPatch *end)
{
    guint8 bytes[PL_MAX_PATCH];
    for (const PlPatch *patch = first; patch < end; patch++)
        if (!pl_process_read(object->process, object->bias + patch->address, bytes, patch->size) ||
            memcmp(bytes, patch->before, patch->size) != 0)
            return FALSE;
    return TRUE;
}

/* A byte or two may match by chance, in what has been mapped where the object was. So short patches count
 * only beside their function's jump, which is the @first. */
static gboolean take_group_out(const Patched *object, const PlPatch *first, const PlPatch *end)
{
    guint8 jump[PL_MAX_PATCH];
    if (!pl_process_read(object->process, object->bias + first->address, jump, first->size))
        return FALSE;
    Change change = is_in(object, first, jump) ? take_out : take_out_if_long;
    return change_near(object, first, end, change) && change_far(object, first, end, change);
}

static PlCopy *read_copies(const Patched *object)
{
    PlCopy *copies = g_new0(PlCopy, object->plan.copy_count);
    pl_process_read(object->process, object->area.start + object->plan.copies, copies,
                    object->plan.copy_count * sizeof *copies);
    return copies;
}

/* Each gives the address at which a thread that is at @pc is to go on. */
typedef guint64 (*Move)(const Patched *object, guint64 pc);

static guint64 to_copy(const Patched *object, guint64 pc)
{
    guint64 address = pc - object->bias;
    gboolean is_own = address >= object->plan.start && address < object->plan.end;
    g_autofree PlCopy *copies = is_own ? read_copies(object) : NULL;
    for (guint i = 0; copies && i < object->plan.copy_count; i++)
        if (copies[i].address && copies[i].address == address)
            return object->area.start + copies[i].offset;
    return pc;
}

/* An island, or a jump in the padding, is about to vanish. */
static guint64 past_jump(const Patched *object, guint64 pc)
{
    guint8 bytes[PL_JUMP_SIZE];
    for (const PlPatch *patch = object->patches; patch < object->patches + object->plan.patch_count; patch++)
        if (object->bias + patch->address == pc && patch->leads_to_area && patch->size == sizeof bytes &&
            pl_process_read(object->process, pc, bytes, sizeof bytes) && is_in(object, patch, bytes))
            return destination_of(object, patch, bytes);
    return pc;
}

/* A thread may wait in a copy for days, where no unwinder would find rules any more. */
static guint64 from_copy(const Patched *object, guint64 pc)
{
    g_autofree PlCopy *copies = pl_range_has(object->area, pc) ? read_copies(object) : NULL;
    for (guint i = 0; copies && i < object->plan.copy_count; i++)
        if (copies[i].address && object->area.start + copies[i].offset == pc)
            return object->bias + copies[i].address;
    return pc;
}

static void move_threads(PlStop *stop, const Patched *object, Move move)
{
    PL_EACH_TRACEE (tracee, stop) {
        guint64 pc = move(object, pl_tracee_pc(tracee));
        if (pc != pl_tracee_pc(tracee))
            pl_tracee_move(tracee, pc);
    }
    for (guint i = 0; i < stop->signal_frames->len; i++) {
        PlSignalFrame *frame = &g_array_index(stop->signal_frames, PlSignalFrame, i);
        guint64 pc = move(object, frame->pc);
        if (pc != frame->pc && pl_process_write(stop->process, frame->pc_address, &pc, sizeof pc))
            frame->pc = pc;
    }
}

void pl_patches_put_in(PlStop *stop, const PlMappedAgent *agent, PlSession *session)
{
    g_autoptr(GArray) objects = read_objects(stop->process, agent);
    for (guint i = 0; i < objects->len; i++)
        redirect_lookups(&g_array_index(objects, Patched, i), agent);
    for (guint i = 0; i < objects->len; i++) {
        const Patched *object = &g_array_index(objects, Patched, i);
        if (object->area.start)
            move_threads(stop, object, to_copy);
        for (const PlPatch *first = object->patches, *end; (end = end_of_group(object, first)) > first;
             first = end) {
            gboolean is_written = object->area.start && is_untouched(object, first, end) &&
                                  change_far(object, first, end, put_in) &&
                                  change_near(object, first, end, put_in);
            if (!is_written && first->site < PL_MAX_SITES)
                session->sites[first->site].refused = TRUE;
        }
    }
}

gboolean pl_patches_take_out(PlStop *stop, const PlMappedAgent *agent)
{
    g_autoptr(GArray) objects = read_objects(stop->process, agent);
    gboolean is_in_trampoline = FALSE;
    for (guint i = 0; i < objects->len; i++) /* Some may have been loaded since. */
        redirect_lookups(&g_array_index(objects, Patched, i), agent);
    for (guint i = 0; i < objects->len; i++) {
        const Patched *object = &g_array_index(objects, Patched, i);
        if (!object->area.start)
            continue;
        move_threads(stop, object, past_jump);
        gboolean is_restored = TRUE;
        for (const PlPatch *first = object->patches, *end; (end = end_of_group(object, first)) > first;
             first = end)
            is_restored &= take_group_out(object, first, end);
        if (is_restored)
            move_threads(stop, object, from_copy);
        is_in_trampoline |= pl_stop_is_inside(stop, object->area.start, object->area.end);
    }
    return is_in_trampoline;
}
