#include "base/names.h"

#include "base/arrays.h"
#include "base/rust_paths.h"
#include "base/short_names.h"

#include <string.h>

gboolean pl_names_have(const GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

void pl_names_add(GPtrArray *names, const char *name)
{
    if (!pl_names_have(names, name))
        g_ptr_array_add(names, (char *)name);
}

void pl_names_drop_repeats(GPtrArray *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree gboolean *kept = g_new(gboolean, names->len);
    for (guint i = 0; i < names->len; i++)
        kept[i] = g_hash_table_add(seen, names->pdata[i]);
    pl_array_keep(names, kept);
}

char *pl_names_join(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    return g_string_free(text, FALSE);
}

/* NOLINTNEXTLINE(misc-no-recursion): a plain path has no others. */
gboolean pl_function_matches(const char *pattern, const char *function)
{
    g_autofree char *glob = g_strndup(pattern, strcspn(pattern, "@"));
    static const char *const scopes[] = { "", "*::", "*\\", "*." }, *const endings[] = { "", "(*", "<*" };
    for (size_t i = 0; i < G_N_ELEMENTS(scopes) * G_N_ELEMENTS(endings); i++) {
        g_autofree char *whole =
            g_strconcat(scopes[i / G_N_ELEMENTS(endings)], glob, endings[i % G_N_ELEMENTS(endings)], NULL);
        if (g_pattern_match_simple(whole, function))
            return TRUE;
    }
    g_auto(GStrv) paths = pl_rust_other_paths(function);
    for (char **path = paths; path && *path; path++)
        if (**path == '<' ? g_str_equal(*path, glob) : pl_function_matches(glob, *path))
            return TRUE;
    return g_str_equal(pattern, function) || pl_is_short_name_of(glob, function);
}

gboolean pl_function_is_chosen(char *const *patterns, const char *function)
{
    for (char *const *pattern = patterns; pattern && *pattern; pattern++) {
        if (pl_function_matches(*pattern, function))
            return TRUE;
    }
    return !patterns;
}

gboolean pl_name_fits(const char *name, PlNameRegex *regex)
{
    if (g_once_init_enter(&regex->compiled))
        g_once_init_leave(&regex->compiled,
                          g_regex_new(regex->source, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    return g_regex_match(regex->compiled, name, 0, NULL);
}
