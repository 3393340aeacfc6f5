#include "base/arrays.h"

#include <math.h>
#include <string.h>

void pl_array_keep(GPtrArray *array, const gboolean *kept)
{
    guint count = 0;
    for (guint i = 0; i < array->len; i++) {
        if (!kept[i])
            continue;
        gpointer item = array->pdata[i];
        array->pdata[i] = array->pdata[count];
        array->pdata[count++] = item;
    }
    g_ptr_array_set_size(array, (gint)count);
}

gboolean pl_values_vary(const double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (values[i] != values[0] && !(isnan(values[i]) && isnan(values[0])))
            return TRUE;
    }
    return FALSE;
}

int pl_compare_words(const void *left, const void *right)
{
    guint64 a = *(const guint64 *)left, b = *(const guint64 *)right;
    return (a > b) - (a < b);
}

typedef struct {
    guint64 key;
    guint place;
} Keyed;

/* A radix sort, least digit first, that ends where the keys no longer differ. */
void pl_array_sort_by_word(GArray *array, size_t offset)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    size_t size = g_array_get_element_size(array), count = array->len;
    g_autofree Keyed *room = g_new(Keyed, 2 * count + 1);
    Keyed *from = room, *to = room + count;
    guint64 differing = 0;
    for (guint i = 0; i < count; i++) {
        from[i].place = i;
        memcpy(&from[i].key, array->data + i * size + offset, sizeof from[i].key);
        differing |= from[i].key ^ from[0].key;
    }
    for (guint shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
        guint starts[DIGITS + 1] = { 0 };
        for (guint i = 0; i < count; i++)
            starts[(from[i].key >> shift) % DIGITS + 1]++;
        for (guint digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (guint i = 0; i < count; i++)
            to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
        Keyed *sorted = to;
        to = from;
        from = sorted;
    }
    g_autofree char *unsorted = g_memdup2(array->data, count * size);
    for (guint i = 0; i < count; i++)
        memcpy(array->data + i * size, unsorted + from[i].place * size, size);
}
