#include "base/arrays.h"

#include <math.h>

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
