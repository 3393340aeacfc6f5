#include "capture/inspect/line_cache.h"

#include "base/cache.h"
#include "capture/inspect/source.h"

enum { LEAST_SEARCH_US = 5000 };
#define DEFINITION (1ULL << 63) /* in a key, with the address of a function */

struct PlLineCache {
    char *key;
    GHashTable *answers; /* text by address; "" for none */
    gint64 search_us;
};

static PlLineCache *open_cache(const PlBinary *binary)
{
    PlLineCache *cache = g_new0(PlLineCache, 1);
    cache->key = g_strconcat("lines ", binary->identity, NULL);
    cache->answers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GVariant) stored = pl_cache_get(cache->key, "(atay)");
    if (!stored)
        return cache;
    g_autoptr(GVariant) keys = g_variant_get_child_value(stored, 0),
                        texts = g_variant_get_child_value(stored, 1);
    gsize count;
    const guint64 *addresses = g_variant_get_fixed_array(keys, &count, sizeof *addresses);
    const char *text = g_variant_get_data(texts);
    for (gsize i = 0; i < count; i++, text += strlen(text) + 1)
        g_hash_table_insert(cache->answers, GSIZE_TO_POINTER(addresses[i]), g_strdup(text));
    return cache;
}

static void store(const PlLineCache *cache)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GByteArray) texts = g_byte_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, cache->answers);
    for (gpointer address, text; g_hash_table_iter_next(&each, &address, &text);) {
        g_array_append_vals(addresses, &(guint64){ GPOINTER_TO_SIZE(address) }, 1);
        g_byte_array_append(texts, text, strlen(text) + 1);
    }
    pl_cache_put(cache->key,
                 g_variant_new("(@at@ay)",
                               g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, addresses->data,
                                                         addresses->len, sizeof(guint64)),
                               g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, texts->data, texts->len, 1)));
}

/* Stores the answers, if they were slow to find. */
static void close_cache(PlLineCache *cache)
{
    if (cache->search_us >= LEAST_SEARCH_US)
        store(cache);
    g_hash_table_unref(cache->answers);
    g_free(cache->key);
    g_free(cache);
}

static char *search(PlBinary *binary, uint64_t key)
{
    Dwarf_Die function;
    if (!(key & DEFINITION))
        return pl_source_line_of_call(binary, key);
    return pl_debug_function(binary->debug, key & ~DEFINITION, &function) ? pl_source_location(&function)
                                                                          : NULL;
}

static char *answer(PlBinary *binary, uint64_t key)
{
    if (!binary->line_cache) {
        binary->line_cache = open_cache(binary);
        g_datalist_set_data_full(&binary->indexes, "lines", binary->line_cache, (GDestroyNotify)close_cache);
    }
    PlLineCache *cache = binary->line_cache;
    char *text = g_hash_table_lookup(cache->answers, GSIZE_TO_POINTER(key));
    if (!text) {
        gint64 began = g_get_monotonic_time();
        text = search(binary, key);
        cache->search_us += g_get_monotonic_time() - began;
        g_hash_table_insert(cache->answers, GSIZE_TO_POINTER(key), text = text ? text : g_strdup(""));
    }
    return *text ? g_strdup(text) : NULL;
}

char *pl_line_cache_line(PlBinary *binary, uint64_t address)
{
    return answer(binary, address);
}

char *pl_line_cache_definition(PlBinary *binary, const PlFunction *function)
{
    return answer(binary, function->code.start | DEFINITION);
}
