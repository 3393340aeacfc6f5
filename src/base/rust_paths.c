#include "base/rust_paths.h"

#include <string.h>

/* The first @text that no bracket from @at on encloses, or the bracket that closes the one before @at. The
 * older mangling spells an arrow ".>". */
static const char *find_at_this_depth(const char *at, const char *text)
{
    for (int depth = 0; *at && (depth || !g_str_has_prefix(at, text)); at++) {
        if ((*at == '-' || *at == '.') && at[1] == '>')
            at++;
        else if (strchr("<([", *at))
            depth++;
        else if (strchr(">)]", *at) && depth-- == 0)
            break;
    }
    return at;
}

static char *without_arguments(const char *start, const char *end)
{
    GString *text = g_string_new(NULL);
    for (const char *at = start; at < end; at++) {
        if (g_str_has_prefix(at, "::<"))
            at += strlen("::");
        if (*at == '<')
            at = find_at_this_depth(at + 1, ">");
        else
            g_string_append_c(text, *at);
    }
    return g_string_free(text, FALSE);
}

static const char *last_segment(const char *path)
{
    const char *colon = strrchr(path, ':');
    return colon ? colon + 1 : path;
}

/* Where the qualified path of @name opens, and in @close where it closes. NULL if it has none. */
static const char *qualified_path_of(const char *name, const char **close)
{
    const char *open = *name == '<' ? name : strstr(name, "<impl ");
    *close = open ? find_at_this_depth(open + 1, ">") : NULL;
    return open && g_str_has_prefix(*close, ">::") ? open : NULL;
}

GStrv pl_rust_owners(const char *name)
{
    const char *close, *open = qualified_path_of(name, &close);
    if (!open)
        return NULL;
    gboolean is_block = g_str_has_prefix(open, "<impl ");
    const char *start = open + strlen(is_block ? "<impl " : "<"), *joint = is_block ? " for " : " as ";
    const char *middle = find_at_this_depth(start, joint);
    gboolean has_trait = middle < close;
    char **owners = g_new0(char *, 3);
    owners[has_trait && is_block] = without_arguments(start, middle);
    if (has_trait)
        owners[!is_block] = without_arguments(middle + strlen(joint), close);
    return owners;
}

GStrv pl_rust_other_paths(const char *name)
{
    const char *close;
    if (!qualified_path_of(name, &close))
        return NULL;
    g_auto(GStrv) owners = pl_rust_owners(name);
    g_autofree char *method = without_arguments(close + 1, close + strlen(close));
    char **paths = g_new0(char *, 4);
    paths[0] = g_strconcat(owners[0], method, NULL);
    if (owners[1]) {
        paths[1] = g_strconcat(owners[1], method, NULL);
        paths[2] = g_strdup_printf("<%s as %s>%s", last_segment(owners[0]), last_segment(owners[1]), method);
    }
    return paths;
}

void pl_rust_unbracket_type(GString *name)
{
    if (*name->str != '<' || !g_ascii_isalpha(name->str[1]))
        return;
    const char *close = find_at_this_depth(name->str + 1, " ");
    if (!g_str_has_prefix(close, ">::"))
        return;
    g_string_erase(name, close - name->str, 1);
    g_string_erase(name, 0, 1);
}
