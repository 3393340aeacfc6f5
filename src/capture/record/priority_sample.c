#include "capture/record/priority_sample.h"

#include "data/profile/packing.h"

#include <math.h>
#include <string.h>

enum { FIRST = 4, SLOWEST = 16, OUTLIER_SHARE = 4 };

typedef struct {
    PlStoredCall *call; /* NULL in a free slot */
    guint holds;        /* the reasons for which it is an outlier */
    gboolean is_sampled, is_dirty, is_stored;
} Slot;

typedef struct {
    double key;
    guint slot; /* plus one; 0 for none */
} Entry;

struct PlPrioritySample {
    PlStoredFunction *function;
    PlWriter *writer;
    guint64 limit, kept, outliers, random;
    GArray *slots;      /* Slot */
    GArray *free_slots; /* guint */
    GArray *sample;     /* Entry: a heap, least priority first */
    GArray *extremes;   /* Entry: two a column, the least value's key negated */
    Entry slowest[SLOWEST];
    guint least_slow;
    GByteArray *packed;
};

static Slot *slot_of(const PlPrioritySample *kept, guint number)
{
    return &g_array_index(kept->slots, Slot, number - 1);
}

static void drop_if_unwanted(PlPrioritySample *kept, guint number)
{
    Slot *slot = slot_of(kept, number);
    slot->is_dirty = TRUE;
    if (slot->holds || slot->is_sampled)
        return;
    g_clear_pointer(&slot->call, g_free);
    g_array_append_val(kept->free_slots, number);
    kept->kept--;
}

void pl_priority_sample_restart(PlPrioritySample *kept, guint64 limit)
{
    for (guint64 slot = 0; kept->limit == G_MAXUINT64 && slot < kept->kept; slot++)
        pl_writer_put_call(kept->writer, kept->function->id, slot, NULL);
    for (guint number = 1; number <= kept->slots->len; number++) {
        Slot *slot = slot_of(kept, number);
        slot->holds = slot->is_sampled = 0;
        if (slot->call)
            drop_if_unwanted(kept, number);
    }
    g_array_set_size(kept->sample, 0);
    g_array_set_size(kept->extremes, 0);
    memset(kept->slowest, 0, sizeof kept->slowest);
    kept->limit = limit;
    kept->kept = kept->outliers = 0;
    kept->function->least_weight = 0;
}

void pl_priority_sample_empty(PlPrioritySample *kept)
{
    for (guint number = 1; number <= kept->slots->len; number++)
        g_free(slot_of(kept, number)->call);
    g_array_set_size(kept->slots, 0);
    g_array_set_size(kept->free_slots, 0);
    kept->kept = 0;
    pl_priority_sample_restart(kept, kept->limit);
}

PlPrioritySample *pl_priority_sample_new(PlStoredFunction *function, guint64 limit, PlWriter *writer)
{
    PlPrioritySample *kept = g_new0(PlPrioritySample, 1);
    kept->function = function;
    kept->writer = writer;
    kept->limit = limit;
    kept->random = function->id;
    kept->slots = g_array_new(FALSE, TRUE, sizeof(Slot));
    kept->free_slots = g_array_new(FALSE, FALSE, sizeof(guint));
    kept->sample = g_array_new(FALSE, FALSE, sizeof(Entry));
    kept->extremes = g_array_new(FALSE, FALSE, sizeof(Entry));
    kept->packed = g_byte_array_new();
    return kept;
}

void pl_priority_sample_free(PlPrioritySample *kept)
{
    for (guint number = 1; number <= kept->slots->len; number++)
        g_free(slot_of(kept, number)->call);
    g_array_unref(kept->slots);
    g_array_unref(kept->free_slots);
    g_array_unref(kept->sample);
    g_array_unref(kept->extremes);
    g_byte_array_unref(kept->packed);
    g_free(kept);
}

static PlStoredCall *pack(PlPrioritySample *kept, const PlOffer *offer)
{
    guint count = kept->function->columns->len;
    if (kept->packed->len < sizeof(PlStoredCall) + PL_PACKED_SIZE(count))
        g_byte_array_set_size(kept->packed, sizeof(PlStoredCall) + PL_PACKED_SIZE(count));
    PlStoredCall *call = (PlStoredCall *)kept->packed->data;
    *call = (PlStoredCall){ .start = offer->start, .weight = offer->weight };
    call->size = pl_pack(offer->values, count, call->values);
    return call;
}

/* Gives @offer a slot, unless *@number says that it has one. */
static Slot *admit(PlPrioritySample *kept, const PlOffer *offer, guint *number)
{
    if (*number)
        return slot_of(kept, *number);
    if (kept->free_slots->len)
        *number = g_array_index(kept->free_slots, guint, --kept->free_slots->len);
    else
        *number = g_array_set_size(kept->slots, kept->slots->len + 1)->len;
    const PlStoredCall *call = pack(kept, offer);
    kept->kept++;
    Slot *slot = slot_of(kept, *number);
    slot->call = g_memdup2(call, sizeof *call + call->size);
    slot->is_dirty = TRUE;
    return slot;
}

/* Makes @offer the call that @entry holds, if the outliers' share allows. */
static void hold(PlPrioritySample *kept, Entry *entry, double key, const PlOffer *offer, guint *number)
{
    gboolean frees_one = entry->slot && slot_of(kept, entry->slot)->holds == 1;
    entry->key = key;
    if (!*number && !frees_one && kept->outliers >= kept->limit / OUTLIER_SHARE)
        return;
    if (entry->slot && --slot_of(kept, entry->slot)->holds == 0) {
        kept->outliers--;
        drop_if_unwanted(kept, entry->slot);
    }
    kept->outliers += admit(kept, offer, number)->holds++ == 0;
    entry->slot = *number;
}

static void hold_outliers(PlPrioritySample *kept, const PlOffer *offer, guint *number)
{
    if (offer->ns > kept->slowest[kept->least_slow].key) {
        hold(kept, &kept->slowest[kept->least_slow], offer->ns, offer, number);
        for (guint i = 0; i < SLOWEST; i++)
            if (kept->slowest[i].key < kept->slowest[kept->least_slow].key)
                kept->least_slow = i;
    }
    if (offer->must_keep || kept->kept < FIRST)
        hold(kept, &(Entry){ 0 }, 0, offer, number);

    const GPtrArray *columns = kept->function->columns;
    while (kept->extremes->len < 2 * columns->len) {
        /* Only metrics and numbers have extremes worth keeping. */
        PlRole role = ((const PlStoredColumn *)columns->pdata[kept->extremes->len / 2])->descriptor.role;
        Entry none = { role <= PL_ROLE_NUMBER ? -INFINITY : INFINITY, 0 };
        g_array_append_val(kept->extremes, none);
    }
    Entry *extremes = (Entry *)kept->extremes->data;
    for (guint i = 0; i < columns->len; i++) {
        double value = offer->values[i];
        if (value > extremes[2 * i].key)
            hold(kept, &extremes[2 * i], value, offer, number);
        if (-value > extremes[2 * i + 1].key)
            hold(kept, &extremes[2 * i + 1], -value, offer, number);
    }
}

static void heap_push(GArray *heap, Entry entry)
{
    guint at = heap->len;
    Entry *entries = (Entry *)g_array_set_size(heap, at + 1)->data;
    for (; at && entries[(at - 1) / 2].key > entry.key; at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static Entry heap_pop(GArray *heap)
{
    Entry *entries = (Entry *)heap->data, least = entries[0], moved = entries[--heap->len];
    guint at = 0;
    for (guint child = 1; child < heap->len; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->len && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= moved.key)
            break;
        entries[at] = entries[child];
    }
    entries[at] = moved;
    return least;
}

/* In (0, 1]. */
static double next_uniform(PlPrioritySample *kept)
{
    kept->random = kept->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return ((kept->random >> 11) + 1) * 0x1p-53;
}

void pl_priority_sample_offer(PlPrioritySample *kept, const PlOffer *offer)
{
    if (kept->limit == G_MAXUINT64) {
        pl_writer_put_call(kept->writer, kept->function->id, kept->kept++, pack(kept, offer));
        return;
    }
    guint number = 0;
    hold_outliers(kept, offer, &number);
    double *threshold = &kept->function->least_weight, uniform = next_uniform(kept);
    if (offer->weight > *threshold * uniform) {
        admit(kept, offer, &number)->is_sampled = TRUE;
        heap_push(kept->sample, (Entry){ offer->weight / uniform, number });
    }
    while (kept->kept > kept->limit) {
        Entry least = heap_pop(kept->sample);
        *threshold = least.key;
        slot_of(kept, least.slot)->is_sampled = FALSE;
        drop_if_unwanted(kept, least.slot);
    }
}

void pl_priority_sample_flush(PlPrioritySample *kept)
{
    for (guint number = 1; number <= kept->slots->len; number++) {
        Slot *slot = slot_of(kept, number);
        if (!slot->is_dirty)
            continue;
        if (slot->call)
            slot->call->is_outlier = slot->holds > 0;
        if (slot->call || slot->is_stored)
            pl_writer_put_call(kept->writer, kept->function->id, number - 1, slot->call);
        slot->is_stored = slot->call != NULL;
        slot->is_dirty = FALSE;
    }
}
