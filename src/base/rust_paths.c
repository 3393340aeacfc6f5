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

GStrv pl_rust_other_paths(const char *name)
{
    const char *open = *name == '<' ? name : strstr(name, "<impl ");
    const char *close = open ? find_at_this_depth(open + 1, ">") : NULL;
    if (!close || !g_str_has_prefix(close, ">::"))
        return NULL;
    gboolean is_block = g_str_has_prefix(open, "<impl ");
    const char *start = open + strlen(is_block ? "<impl " : "<"), *joint = is_block ? " for " : " as ";
    const char *middle = find_at_this_depth(start, joint);
    g_autofree char *first = without_arguments(start, middle),
                    *method = without_arguments(close + 1, close + strlen(close));
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autofree char *by_first = g_strconcat(first, method, NULL);
    g_strv_builder_add(paths, by_first);
    if (middle < close) {
        g_autofree char *second = without_arguments(middle + strlen(joint), close);
        g_autofree char *by_second = g_strconcat(second, method, NULL);
        g_autofree char *by_both = g_strdup_printf("<%s as %s>%s", last_segment(is_block ? second : first),
                                                   last_segment(is_block ? first : second), method);
        g_strv_builder_add_many(paths, by_second, by_both, NULL);
    }
    return g_strv_builder_end(paths);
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
