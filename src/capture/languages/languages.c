#include "capture/languages/languages.h"

#include <string.h>

const PlLanguage *pl_language_of_symbol(const char *symbol)
{
    PL_EACH_LANGUAGE (language)
        for (const char *const *prefix = language->spelling.mangled_prefixes; prefix && *prefix; prefix++)
            if (g_str_has_prefix(symbol, *prefix))
                return language;
    return NULL;
}

const PlLanguage *pl_language_of_script(const char *path, const char *first_line)
{
    PL_EACH_LANGUAGE (language) {
        const PlInterpreter *interpreter = language->interpreter;
        if (interpreter &&
            (g_str_has_suffix(path, interpreter->script_suffix) ||
             (interpreter->script_start && g_str_has_prefix(first_line, interpreter->script_start))))
            return language;
    }
    return NULL;
}

char *pl_language_normal_name(const PlLanguage *language, const char *name)
{
    GString *text = g_string_new(name);
    for (const char *const *mark = language->spelling.scope_separators; mark && *mark; mark++) {
        if (g_str_has_prefix(text->str, *mark)) /* It stands for the outermost scope. */
            g_string_erase(text, 0, (gssize)strlen(*mark));
        g_string_replace(text, *mark, "::", 0);
    }
    return g_string_free(language->spelling.ignores_case ? g_string_ascii_down(text) : text, FALSE);
}

const char *pl_language_unscoped(const PlLanguage *language, const char *name)
{
    for (const char *const *mark = language->spelling.scope_separators; mark && *mark; mark++) {
        const char *last = g_strrstr(name, *mark);
        name = last ? last + strlen(*mark) : name;
    }
    return name;
}

gboolean pl_language_has_library_scope(const PlLanguage *language, const char *name)
{
    return name && language->library_scopes && g_strv_contains(language->library_scopes, name);
}

PlLibraryType pl_language_library_type(const PlLanguage *language, const char *name, size_t length)
{
    for (const PlLibraryType *type = language->library_types; type && type->name; type++)
        if (strncmp(name, type->name, length) == 0 && !type->name[length])
            return *type;
    return (PlLibraryType){ 0 };
}
