#include "base/arrays.h"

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
