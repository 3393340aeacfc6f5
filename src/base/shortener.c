#include "base/shortener.h"

#include "base/short_names.h"

#include <string.h>

struct PlShortener {
    GHashTable *names;
    /* Both are made when first needed, and dropped when a name is added. */
    GHashTable *short_names;
    GPtrArray *long_names; /* sorted */
};

PlShortener *pl_shortener_new(void)
{
    PlShortener *shortener = g_new0(PlShortener, 1);
    shortener->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return shortener;
}

static void drop_index(PlShortener *shortener)
{
    g_clear_pointer(&shortener->short_names, g_hash_table_unref);
    g_clear_pointer(&shortener->long_names, g_ptr_array_unref);
}

void pl_shortener_free(PlShortener *shortener)
{
    if (!shortener)
        return;
    drop_index(shortener);
    g_hash_table_unref(shortener->names);
    g_free(shortener);
}

void pl_shortener_add(PlShortener *shortener, const char *name)
{
    if (g_hash_table_contains(shortener->names, name))
        return;
    drop_index(shortener);
    g_hash_table_add(shortener->names, g_strdup(name));
}

static int by_text(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GHashTable *pl_shortener_names(PlShortener *shortener)
{
    if (shortener->short_names)
        return shortener->short_names;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    shortener->long_names = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, shortener->names);
    for (gpointer name; g_hash_table_iter_next(&each, &name, NULL);) {
        g_ptr_array_add(all, name);
        if (strlen(name) > PL_LONGEST_WHOLE_NAME)
            g_ptr_array_add(shortener->long_names, name);
    }
    g_ptr_array_sort(shortener->long_names, by_text);
    if (!shortener->long_names->len)
        g_ptr_array_set_size(all, 0);
    return shortener->short_names = pl_short_names(all);
}

/* The last of the @sorted names that does not come after the first @length bytes of @text, or NULL. */
static const char *last_up_to(const GPtrArray *sorted, const char *text, size_t length)
{
    guint low = 0, high = sorted->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const char *name = sorted->pdata[middle];
        int order = strncmp(name, text, length);
        if (order < 0 || (order == 0 && strlen(name) <= length))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? sorted->pdata[low - 1] : NULL;
}

/* The longest of the @sorted names that the @length bytes of @text start with, or NULL. */
static const char *longest_at(const GPtrArray *sorted, const char *text, size_t length)
{
    for (const char *name; length > PL_LONGEST_WHOLE_NAME && (name = last_up_to(sorted, text, length));) {
        length = 0;
        while (name[length] && name[length] == text[length])
            length++;
        if (!name[length])
            return name;
    }
    return NULL;
}

static gboolean continues_name(const char *text)
{
    return g_ascii_isalnum(*text) || *text == '_' || *text == '<' || *text == '(' ||
           g_str_has_prefix(text, "::");
}

char *pl_shortener_apply(PlShortener *shortener, const char *text)
{
    GHashTable *short_names = pl_shortener_names(shortener);
    GString *result = g_string_new(NULL);
    for (const char *end = text + strlen(text); text < end;) {
        const char *name = longest_at(shortener->long_names, text, (size_t)(end - text));
        if (name && !continues_name(text + strlen(name))) {
            g_string_append(result, pl_short_name(short_names, name));
            text += strlen(name);
        } else {
            g_string_append_c(result, *text++);
        }
    }
    return g_string_free(result, FALSE);
}
