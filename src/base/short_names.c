#include "base/short_names.h"

#include "base/abbreviate.h"

#include <string.h>

/* Beyond this, a hash is easier to read than more detail. */
#define LONGEST_DETAILED_NAME 72
#define ALL G_MAXUINT

/* Law files hold these forms, so a rung may be added but not changed. */
static const struct {
    PlNameDetail detail;
    int hash_digits;
} ladder[] = {
    { .detail = { .scopes = 2 } },
    { .detail = { .scopes = 3 } },
    { .detail = { .scopes = ALL } },
    { .detail = { .scopes = 2, .parameters = TRUE } },
    { .detail = { .scopes = 2, .arguments = 1 } },
    { .detail = { .scopes = 2, .arguments = ALL } },
    { .detail = { .scopes = 2, .arguments = 1, .parameters = TRUE } },
    { .detail = { .scopes = 2, .arguments = 1, .nesting = 1 } },
    { .detail = { .scopes = 2, .parameters = TRUE, .nesting = 1 } },
    { .detail = { .scopes = 2, .arguments = ALL, .parameters = TRUE, .nesting = 1 } },
    { .detail = { .scopes = 2 }, .hash_digits = 4 },
    { .detail = { .scopes = 2 }, .hash_digits = 8 },
};
#define RUNGS G_N_ELEMENTS(ladder)

/* FNV-1a, since GLib does not promise that its hashes stay the same. */
static guint32 hash_of(const char *name)
{
    guint32 hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ (guchar)*name) * 16777619U;
    return hash;
}

static char *form_at(size_t rung, const PlSplitName *split, const char *name)
{
    char mark[sizeof "~12345678"] = "";
    if (ladder[rung].hash_digits)
        g_snprintf(mark, sizeof "~" + (gsize)ladder[rung].hash_digits, "~%08x", hash_of(name));
    return pl_abbreviate(split, ladder[rung].detail, mark);
}

static gboolean is_worth_showing(size_t rung, const char *form, const char *name)
{
    return strlen(form) < strlen(name) &&
           (rung == 0 || ladder[rung].hash_digits || strlen(form) <= LONGEST_DETAILED_NAME);
}

/* @owners gives the one name that has each form, or NULL if several have it. */
static void claim(GHashTable *owners, char *form, const char *name)
{
    gpointer owner = NULL;
    gboolean is_shared = g_hash_table_lookup_extended(owners, form, NULL, &owner) && owner != name;
    g_hash_table_insert(owners, form, is_shared ? NULL : (gpointer)name);
}

static char *first_own_form(char *const *forms, const char *name, GHashTable *owners)
{
    for (size_t rung = 0; rung < RUNGS; rung++) {
        if (g_hash_table_lookup(owners, forms[rung]) == name && is_worth_showing(rung, forms[rung], name))
            return g_strdup(forms[rung]);
    }
    return NULL;
}

GHashTable *pl_short_names(const GPtrArray *names)
{
    /* Names that stay whole claim their forms too, since a pattern may leave out their scopes. */
    g_autoptr(GHashTable) ladders =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        if (g_hash_table_contains(ladders, name))
            continue;
        g_autoptr(PlSplitName) split = pl_split_name_new(name);
        char **forms = split ? g_new0(char *, RUNGS + 1) : NULL;
        g_hash_table_insert(ladders, name, forms);
        claim(owners, name, name);
        for (size_t rung = 0; split && rung < RUNGS; rung++) {
            forms[rung] = form_at(rung, split, name);
            claim(owners, forms[rung], name);
        }
    }
    GHashTable *short_names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ladders);
    for (gpointer name, forms; g_hash_table_iter_next(&each, &name, &forms);) {
        char *form =
            forms && strlen(name) > PL_LONGEST_WHOLE_NAME ? first_own_form(forms, name, owners) : NULL;
        if (form)
            g_hash_table_insert(short_names, name, form);
    }
    return short_names;
}

const char *pl_short_name(GHashTable *short_names, const char *name)
{
    const char *found = short_names && name ? g_hash_table_lookup(short_names, name) : NULL;
    return found ? found : name;
}

/* Far quicker than a climb of the ladder, and rules out nearly every name. */
static gboolean has_words_of(const char *name, const char *short_name)
{
    for (const char *at = short_name; *at;) {
        size_t length = 0;
        while (g_ascii_isalnum(at[length]) || at[length] == '_')
            length++;
        gboolean may_be_hash = at > short_name && at[-1] == '~';
        if (length && !may_be_hash && !memmem(name, strlen(name), at, length))
            return FALSE;
        at += MAX(length, 1);
    }
    return TRUE;
}

gboolean pl_is_short_name_of(const char *short_name, const char *name)
{
    if (strlen(name) <= MAX(PL_LONGEST_WHOLE_NAME, strlen(short_name)) || !has_words_of(name, short_name))
        return FALSE;
    g_autoptr(PlSplitName) split = pl_split_name_new(name);
    for (size_t rung = 0; split && rung < RUNGS; rung++) {
        g_autofree char *form = form_at(rung, split, name);
        if (g_str_equal(form, short_name))
            return TRUE;
    }
    return FALSE;
}

GPtrArray *pl_full_names(const char *name, const GPtrArray *names)
{
    GPtrArray *fitting = g_ptr_array_new();
    guint exact = 0;
    if (g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, &exact)) {
        g_ptr_array_add(fitting, names->pdata[exact]);
        return fitting;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        if (pl_is_short_name_of(name, names->pdata[i]) && g_hash_table_add(seen, names->pdata[i]))
            g_ptr_array_add(fitting, names->pdata[i]);
    }
    return fitting;
}
