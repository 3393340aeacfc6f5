#include "capture/record/priority_sample.h"

#include "data/profile/packing.h"

#include <math.h>
#include <string.h>

enum { FIRST = 4, SLOWEST = 16, OUTLIER_SHARE = 4 };

typedef struct {
    PlStoredCall *call; /* NULL in a free slot */
    guint holds;        /* the reasons for which it is an outlier */
    gboolean is_sampled, is_dirty;
} Slot;

typedef struct {
    double key;
    guint slot; /* plus one; 0 for none */
} Entry;

struct PlKeeper {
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

static Slot *slot_of(const PlKeeper *keeper, guint number)
{
    return &g_array_index(keeper->slots, Slot, number - 1);
}

static void drop_if_unwanted(PlKeeper *keeper, guint number)
{
    Slot *slot = slot_of(keeper, number);
    slot->is_dirty = TRUE;
    if (slot->holds || slot->is_sampled)
        return;
    g_clear_pointer(&slot->call, g_free);
    g_array_append_val(keeper->free_slots, number);
    keeper->kept--;
}

void pl_keeper_restart(PlKeeper *keeper, guint64 limit)
{
    for (guint64 slot = 0; keeper->limit == G_MAXUINT64 && slot < keeper->kept; slot++)
        pl_writer_put_call(keeper->writer, keeper->function->id, slot, NULL);
    for (guint number = 1; number <= keeper->slots->len; number++) {
        Slot *slot = slot_of(keeper, number);
        slot->holds = slot->is_sampled = 0;
        if (slot->call)
            drop_if_unwanted(keeper, number);
    }
    g_array_set_size(keeper->sample, 0);
    g_array_set_size(keeper->extremes, 0);
    memset(keeper->slowest, 0, sizeof keeper->slowest);
    keeper->limit = limit;
    keeper->kept = keeper->outliers = 0;
    keeper->function->least_weight = 0;
}

PlKeeper *pl_keeper_new(PlStoredFunction *function, guint64 limit, PlWriter *writer)
{
    PlKeeper *keeper = g_new0(PlKeeper, 1);
    keeper->function = function;
    keeper->writer = writer;
    keeper->limit = limit;
    keeper->random = function->id;
    keeper->slots = g_array_new(FALSE, TRUE, sizeof(Slot));
    keeper->free_slots = g_array_new(FALSE, FALSE, sizeof(guint));
    keeper->sample = g_array_new(FALSE, FALSE, sizeof(Entry));
    keeper->extremes = g_array_new(FALSE, FALSE, sizeof(Entry));
    keeper->packed = g_byte_array_new();
    return keeper;
}

void pl_keeper_free(PlKeeper *keeper)
{
    for (guint number = 1; number <= keeper->slots->len; number++)
        g_free(slot_of(keeper, number)->call);
    g_array_unref(keeper->slots);
    g_array_unref(keeper->free_slots);
    g_array_unref(keeper->sample);
    g_array_unref(keeper->extremes);
    g_byte_array_unref(keeper->packed);
    g_free(keeper);
}

static PlStoredCall *pack(PlKeeper *keeper, const PlOffer *offer)
{
    guint count = keeper->function->columns->len;
    if (keeper->packed->len < sizeof(PlStoredCall) + PL_PACKED_SIZE(count))
        g_byte_array_set_size(keeper->packed, sizeof(PlStoredCall) + PL_PACKED_SIZE(count));
    PlStoredCall *call = (PlStoredCall *)keeper->packed->data;
    *call = (PlStoredCall){ .start_ns = offer->start_ns, .weight = offer->weight };
    call->size = pl_pack(offer->values, count, call->values);
    return call;
}

/* Gives @offer a slot, unless *@number says that it has one. */
static Slot *admit(PlKeeper *keeper, const PlOffer *offer, guint *number)
{
    if (*number)
        return slot_of(keeper, *number);
    if (keeper->free_slots->len)
        *number = g_array_index(keeper->free_slots, guint, --keeper->free_slots->len);
    else
        *number = g_array_set_size(keeper->slots, keeper->slots->len + 1)->len;
    const PlStoredCall *call = pack(keeper, offer);
    keeper->kept++;
    *slot_of(keeper, *number) =
        (Slot){ .call = g_memdup2(call, sizeof *call + call->size), .is_dirty = TRUE };
    return slot_of(keeper, *number);
}

/* Makes @offer the call that @entry holds, if the outliers' share allows. */
static void hold(PlKeeper *keeper, Entry *entry, double key, const PlOffer *offer, guint *number)
{
    gboolean frees_one = entry->slot && slot_of(keeper, entry->slot)->holds == 1;
    entry->key = key;
    if (!*number && !frees_one && keeper->outliers >= keeper->limit / OUTLIER_SHARE)
        return;
    if (entry->slot && --slot_of(keeper, entry->slot)->holds == 0) {
        keeper->outliers--;
        drop_if_unwanted(keeper, entry->slot);
    }
    keeper->outliers += admit(keeper, offer, number)->holds++ == 0;
    entry->slot = *number;
}

static void hold_outliers(PlKeeper *keeper, const PlOffer *offer, guint *number)
{
    if (offer->ns > keeper->slowest[keeper->least_slow].key) {
        hold(keeper, &keeper->slowest[keeper->least_slow], offer->ns, offer, number);
        for (guint i = 0; i < SLOWEST; i++)
            if (keeper->slowest[i].key < keeper->slowest[keeper->least_slow].key)
                keeper->least_slow = i;
    }
    if (offer->must_keep || keeper->kept < FIRST)
        hold(keeper, &(Entry){ 0 }, 0, offer, number);

    const GPtrArray *columns = keeper->function->columns;
    while (keeper->extremes->len < 2 * columns->len) {
        /* Only metrics and numbers have extremes worth keeping. */
        PlRole role = ((const PlStoredColumn *)columns->pdata[keeper->extremes->len / 2])->role;
        Entry none = { role <= PL_ROLE_NUMBER ? -INFINITY : INFINITY, 0 };
        g_array_append_val(keeper->extremes, none);
    }
    Entry *extremes = (Entry *)keeper->extremes->data;
    for (guint i = 0; i < columns->len; i++) {
        double value = offer->values[i];
        if (value > extremes[2 * i].key)
            hold(keeper, &extremes[2 * i], value, offer, number);
        if (-value > extremes[2 * i + 1].key)
            hold(keeper, &extremes[2 * i + 1], -value, offer, number);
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
static double next_uniform(PlKeeper *keeper)
{
    keeper->random = keeper->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return ((keeper->random >> 11) + 1) * 0x1p-53;
}

void pl_keeper_offer(PlKeeper *keeper, const PlOffer *offer)
{
    if (keeper->limit == G_MAXUINT64) {
        pl_writer_put_call(keeper->writer, keeper->function->id, keeper->kept++, pack(keeper, offer));
        return;
    }
    guint number = 0;
    hold_outliers(keeper, offer, &number);
    double *threshold = &keeper->function->least_weight, uniform = next_uniform(keeper);
    if (offer->weight > *threshold * uniform) {
        admit(keeper, offer, &number)->is_sampled = TRUE;
        heap_push(keeper->sample, (Entry){ offer->weight / uniform, number });
    }
    while (keeper->kept > keeper->limit) {
        Entry least = heap_pop(keeper->sample);
        *threshold = least.key;
        slot_of(keeper, least.slot)->is_sampled = FALSE;
        drop_if_unwanted(keeper, least.slot);
    }
}

void pl_keeper_flush(PlKeeper *keeper)
{
    for (guint number = 1; number <= keeper->slots->len; number++) {
        Slot *slot = slot_of(keeper, number);
        if (!slot->is_dirty)
            continue;
        if (slot->call)
            slot->call->is_outlier = slot->holds > 0;
        pl_writer_put_call(keeper->writer, keeper->function->id, number - 1, slot->call);
        slot->is_dirty = FALSE;
    }
}
