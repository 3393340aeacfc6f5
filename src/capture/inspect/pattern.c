#include "capture/inspect/pattern.h"

#include "base/rust_paths.h"
#include "capture/inspect/demangle.h"

#include <string.h>

static void pattern_free(gpointer data)
{
    PlPattern *pattern = data;
    g_free(pattern->text);
    g_free(pattern->name);
    g_free(pattern->library);
    g_free(pattern);
}

GPtrArray *pl_patterns_new(const char *const *texts)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func(pattern_free);
    for (; *texts; texts++) {
        PlPattern *pattern = g_new0(PlPattern, 1);
        const char *at = strchr(*texts, '@');
        pattern->text = g_strdup(*texts);
        pattern->name = g_strstrip(g_strndup(*texts, at ? (size_t)(at - *texts) : strlen(*texts)));
        pattern->library = at ? g_strdup(at + 1) : NULL;
        /* In a list of parameters or after "operator", a star is just a star. */
        pattern->is_glob = strpbrk(pattern->name, "*?") && !strchr(pattern->name, '(') &&
                           !g_str_has_suffix(pattern->name, "operator*");
        g_ptr_array_add(patterns, pattern);
    }
    return patterns;
}

static gboolean names_file(const char *glob, const char *file)
{
    g_autofree char *versioned = g_strconcat(glob, ".*", NULL);
    return g_pattern_match_simple(glob, file) || g_pattern_match_simple(versioned, file);
}

gboolean pl_pattern_covers(const PlPattern *pattern, const PlBinary *binary)
{
    /* These export their functions, and are there only to start the program that was meant. */
    static const char *const launchers[] = { "bash", "dash", "zsh", "make", NULL };
    if (!pattern->library && g_str_equal(pattern->name, "*"))
        return binary->is_program ? !g_strv_contains(launchers, binary->name)
                                  : !pattern->is_for_programs_only && !pl_binary_is_system_library(binary);
    if (!pattern->library)
        return TRUE;
    return names_file(pattern->library, binary->name) || names_file(pattern->library, binary->soname) ||
           names_file(pattern->library, binary->path);
}

gboolean pl_pattern_matches(const PlPattern *pattern, const char *name, gboolean in_any_scope)
{
    if (pattern->is_glob && g_str_equal(pattern->name, "*"))
        return TRUE;
    for (const char *rest = name;;) {
        if (pattern->is_glob ? g_pattern_match_simple(pattern->name, rest) : g_str_equal(pattern->name, rest))
            return TRUE;
        const char *scope_end = strstr(rest, "::");
        if (!scope_end || !(in_any_scope || g_str_has_prefix(rest, "(anonymous namespace)")))
            return FALSE;
        rest = scope_end + strlen("::");
    }
}

gboolean pl_pattern_matches_rust_path(const PlPattern *pattern, const char *name, gboolean in_any_scope)
{
    g_auto(GStrv) paths = pl_rust_other_paths(name);
    for (char **path = paths; path && *path; path++)
        if (pl_pattern_matches(pattern, *path, in_any_scope))
            return TRUE;
    return FALSE;
}

char *pl_pattern_needle(const PlPattern *pattern)
{
    g_autofree char *bare = pl_name_without_templates(pattern->name);
    const char *scope = g_strrstr_len(bare, strcspn(bare, "("), "::"), *last = scope ? scope + 2 : bare;
    last += strspn(last, "~*?");
    size_t length = 0;
    while (g_ascii_isalnum(last[length]) || last[length] == '_')
        length++;
    /* Operators and the commonest standard names are abbreviated when mangled. */
    if (strstr(bare, "operator") || g_str_has_prefix(bare, "std") || g_str_has_prefix(last, "basic_") ||
        g_str_has_prefix(last, "allocator"))
        length = 0;
    return g_strndup(last, length);
}
