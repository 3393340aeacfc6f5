/* The heap and the arrays behind include/glib.h. */
#include <glib.h>

enum { PAGE_BYTES = 65536, ALIGNMENT = 8 };

/* From the linker. */
extern char __heap_base[];
static char *top = __heap_base, *kept = __heap_base;

void pl_heap_keep(void)
{
    kept = top;
}

void pl_heap_rewind(void)
{
    top = kept;
}

gpointer g_malloc0(size_t size)
{
    char *start = top;
    top += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t wanted = (uintptr_t)top / PAGE_BYTES + 1, pages = __builtin_wasm_memory_size(0);
    if (wanted > pages)
        __builtin_wasm_memory_grow(0, wanted - pages);
    return __builtin_memset(start, 0, size);
}

gpointer g_memdup2(gconstpointer data, size_t size)
{
    return __builtin_memcpy(g_malloc0(size), data, size);
}

void g_free(gpointer data)
{
    (void)data;
}

gboolean g_str_equal(gconstpointer left, gconstpointer right)
{
    return left == right;
}

guint g_str_hash(gconstpointer text)
{
    return (uintptr_t)text;
}

/* @data, or a copy of it with room for @length elements. */
static gpointer with_room(gpointer data, guint *room, guint length, guint element_size)
{
    guint old_room = *room;
    if (length <= old_room)
        return data;
    *room = 2 * length;
    return __builtin_memcpy(g_malloc0(*room * element_size), data, old_room * element_size);
}

GArray *g_array_new(gboolean is_terminated, gboolean is_cleared, guint element_size)
{
    g_return_if_fail(!is_terminated && is_cleared);
    return g_memdup2(&(GArray){ .element_size = element_size }, sizeof(GArray));
}

GArray *g_array_set_size(GArray *array, guint length)
{
    array->data = with_room(array->data, &array->room, length, array->element_size);
    array->len = length;
    return array;
}

GArray *g_array_append_vals(GArray *array, gconstpointer values, guint count)
{
    guint end = array->len * array->element_size;
    __builtin_memcpy(g_array_set_size(array, array->len + count)->data + end, values,
                     count * array->element_size);
    return array;
}

void g_ptr_array_add(GPtrArray *array, gpointer data)
{
    array->pdata = with_room(array->pdata, &array->room, array->len + 1, sizeof data);
    array->pdata[array->len++] = data;
}

gboolean g_ptr_array_find_with_equal_func(GPtrArray *array, gconstpointer wanted, GEqualFunc equal,
                                          guint *index)
{
    guint at = 0;
    while (at < array->len && !equal(array->pdata[at], wanted))
        at++;
    if (index && at < array->len)
        *index = at;
    return at < array->len;
}

GHashTable *g_hash_table_new(GHashFunc hash, GEqualFunc equal)
{
    (void)hash;
    return g_memdup2(&(GHashTable){ .equal = equal }, sizeof(GHashTable));
}
