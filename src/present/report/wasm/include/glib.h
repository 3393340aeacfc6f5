/* glib.h: stands in for as much of GLib as evaluating a law takes.
 *
 * A string is only the number that the page gave it, so it is compared as a pointer and never read. Nothing
 * is freed but by pl_heap_rewind(). */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int gboolean;
typedef unsigned guint;
typedef uint32_t guint32;
typedef int64_t gint64;
typedef uint64_t guint64;
typedef void *gpointer;
typedef const void *gconstpointer;
typedef void (*GDestroyNotify)(gpointer data);
typedef guint (*GHashFunc)(gconstpointer key);
typedef gboolean (*GEqualFunc)(gconstpointer left, gconstpointer right);
typedef struct GError GError;
typedef struct GRegex GRegex;

enum { FALSE, TRUE };
#define G_MAXINT32 INT32_MAX
#define G_SQRT2 __builtin_sqrt(2)
#define CLAMP(x, low, high) ((x) > (high) ? (high) : (x) < (low) ? (low) : (x))
#define G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, release)
#define g_autoptr(Type) Type *
#define g_clear_pointer(place, release) (*(place) = NULL)
#define g_return_if_fail(test) ((test) ? (void)0 : __builtin_trap())
#define g_return_val_if_fail(test, value) g_return_if_fail(test)

/** The first keeps all that has been allocated so far, and the second frees all that has been since. */
void pl_heap_keep(void);
void pl_heap_rewind(void);

gpointer g_malloc0(size_t size);
gpointer g_memdup2(gconstpointer data, size_t size);
void g_free(gpointer data);
#define g_new0(Type, count) ((Type *)g_malloc0(sizeof(Type) * (count)))

gboolean g_str_equal(gconstpointer left, gconstpointer right);
#define g_strcmp0(left, right) (!g_str_equal(left, right))
#define g_strdup(text) ((char *)(text))

typedef struct {
    char *data;
    guint len, room, element_size;
} GArray;

GArray *g_array_new(gboolean is_terminated, gboolean is_cleared, guint element_size);
GArray *g_array_set_size(GArray *array, guint length);
GArray *g_array_append_vals(GArray *array, gconstpointer values, guint count);
#define g_array_append_val(array, value) g_array_append_vals(array, &(value), 1)
#define g_array_index(array, Type, index) (((Type *)(array)->data)[index])
#define g_array_get_element_size(array) ((array)->element_size)
#define g_array_set_clear_func(array, clear) ((void)(clear))
#define g_array_unref g_free

typedef struct {
    gpointer *pdata;
    guint len, room;
} GPtrArray;

void g_ptr_array_add(GPtrArray *array, gpointer data);
gboolean g_ptr_array_find_with_equal_func(GPtrArray *array, gconstpointer wanted, GEqualFunc equal,
                                          guint *index);
#define g_ptr_array_new() g_new0(GPtrArray, 1)
#define g_ptr_array_new_with_free_func(release) ((void)(release), g_ptr_array_new())
#define g_ptr_array_unref g_free

/** Only ever a set, and searched from end to end. */
typedef struct {
    GPtrArray keys;
    GEqualFunc equal;
} GHashTable;

guint g_str_hash(gconstpointer text);
GHashTable *g_hash_table_new(GHashFunc hash, GEqualFunc equal);
#define g_hash_table_new_full(hash, equal, free_key, free_value) g_hash_table_new(hash, equal)
#define g_hash_table_add(set, key) g_ptr_array_add(&(set)->keys, key)
#define g_hash_table_contains(set, key)                                                                      \
    g_ptr_array_find_with_equal_func(&(set)->keys, key, (set)->equal, NULL)
