#include "data/profile/label_index.h"

typedef struct {
    const PlColumn *column;
    const char *label;
    guint value;
} Entry;

struct PlLabelIndex {
    GHashTable *entries;
};

static guint entry_hash(gconstpointer data)
{
    const Entry *entry = data;
    return g_direct_hash(entry->column) * 31 + g_str_hash(entry->label);
}

static gboolean entry_equal(gconstpointer left, gconstpointer right)
{
    const Entry *a = left, *b = right;
    return a->column == b->column && g_str_equal(a->label, b->label);
}

PlLabelIndex *pl_label_index_new(void)
{
    PlLabelIndex *index = g_new(PlLabelIndex, 1);
    index->entries = g_hash_table_new_full(entry_hash, entry_equal, g_free, NULL);
    return index;
}

void pl_label_index_free(PlLabelIndex *index)
{
    g_hash_table_unref(index->entries);
    g_free(index);
}

guint pl_label_index_value(PlLabelIndex *index, PlColumn *column, const char *label)
{
    Entry entry = { column, label, column->labels->len };
    const Entry *known = g_hash_table_lookup(index->entries, &entry);
    if (known)
        return known->value;
    g_ptr_array_add(column->labels, g_strdup(label));
    entry.label = column->labels->pdata[entry.value];
    g_hash_table_add(index->entries, g_memdup2(&entry, sizeof entry));
    return entry.value;
}
