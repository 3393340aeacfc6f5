#include "capture/inspect/demangle.h"

#include "base/names.h"
#include "base/rust_paths.h"
#include "capture/inspect/fortran_names.h"
#include "capture/languages/rows.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

static const char *const clone_suffixes[] = { "cold",     "constprop", "isra",        "llvm",  "localalias",
                                              "lto_priv", "part",      "specialized", "__uniq" };

static gboolean is_word_at(const char *text, const char *word)
{
    return g_str_has_prefix(text, word) && (text[strlen(word)] == '.' || !text[strlen(word)]);
}

size_t pl_symbol_stem_length(const char *symbol)
{
    for (const char *dot = strchr(symbol + 1, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (dot[-1] == '.') /* Rust's older mangling spells "::" so. */
            continue;
        if (g_ascii_isdigit(dot[1]) && !g_strstr_len(symbol, dot - symbol, "._omp_"))
            return dot - symbol;
        for (size_t i = 0; i < G_N_ELEMENTS(clone_suffixes); i++)
            if (is_word_at(dot + 1, clone_suffixes[i]))
                return dot - symbol;
    }
    return strlen(symbol);
}

gboolean pl_symbol_has_suffix(const char *symbol, const char *word)
{
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
        if ((dot == symbol || dot[-1] != '.') && is_word_at(dot + 1, word))
            return TRUE;
    return FALSE;
}

static void remove_abi_tags(GString *name)
{
    for (const char *tag; (tag = strstr(name->str, "[abi:")) && strchr(tag, ']');)
        g_string_erase(name, tag - name->str, strchr(tag, ']') + 1 - tag);
}

char *pl_symbol_source_name(const char *symbol, gboolean with_parameters)
{
    g_autofree char *stem = g_strndup(symbol, pl_symbol_stem_length(symbol));
    char *in_module = pl_fortran_module_name(stem);
    if (in_module)
        return in_module;
    const PlLanguage *language = pl_language_of_symbol(stem);
    char *demangled = language ? cplus_demangle(stem, DMGL_AUTO | DMGL_ANSI | DMGL_RET_DROP |
                                                          (with_parameters ? DMGL_PARAMS : 0))
                               : NULL;
    if (!demangled)
        return g_steal_pointer(&stem);
    GString *name = g_string_new(demangled);
    free(demangled);
    remove_abi_tags(name);
    if (language == &pl_rust)
        pl_rust_unbracket_type(name);
    for (const PlAbbreviation *each = language->spelling.abbreviations; each && each->from; each++)
        g_string_replace(name, each->from, each->to, 0);
    return g_string_free(name, FALSE);
}

char *pl_name_respelt(const char *name)
{
    char *in_module = pl_fortran_module_name(name);
    if (in_module)
        return in_module;
    GString *text = g_string_new_len(name, (gssize)strlen(name) - g_str_has_suffix(name, "_"));
    pl_rust_unbracket_type(text);
    return g_string_free(text, FALSE);
}

/* A path with no crate is a primitive type's or a generic one's. */
static gboolean is_standard_path(const char *path)
{
    path += strspn(path, "&*[(");
    for (const char *const *word = PL_LIST("mut ", "const ", "dyn "); *word; word++)
        path += g_str_has_prefix(path, *word) ? strlen(*word) : 0;
    g_autofree char *crate = g_strndup(path, strcspn(path, ":"));
    return !path[strlen(crate)] || pl_language_has_library_scope(&pl_rust, crate);
}

gboolean pl_symbol_is_standard(const char *symbol, const char *name)
{
    static PlNameRegex rust = { .source = "^_R|^_ZN.*17h[0-9a-f]{16}E" };
    if ((!strstr(symbol, "17h") && !g_str_has_prefix(symbol, "_R")) || !pl_name_fits(symbol, &rust))
        return FALSE;
    g_auto(GStrv) owners = *name == '<' ? pl_rust_owners(name) : NULL;
    for (char **owner = owners; owner && *owner; owner++)
        if (!is_standard_path(*owner))
            return FALSE;
    return owners || (strchr(name, ':') && is_standard_path(name));
}

char *pl_name_without_templates(const char *name)
{
    GString *bare = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *letter = name; *letter; letter++) {
        if (!depth && g_str_has_suffix(bare->str, "operator")) {
            size_t symbols = strspn(letter, "<>=-");
            g_string_append_len(bare, letter, MAX(symbols, 1));
            letter += MAX(symbols, 1) - 1;
        } else if (*letter == '<') {
            if (!depth && g_str_has_suffix(bare->str, "::")) /* as in Rust's f::<T> */
                g_string_truncate(bare, bare->len - strlen("::"));
            depth++;
        } else if (depth) {
            depth -= *letter == '>';
        } else {
            g_string_append_c(bare, *letter);
        }
    }
    return g_strchomp(g_string_free(bare, FALSE));
}

char *pl_symbol_written_name(const char *symbol)
{
    /* Only functions of files get a 64 for large offsets. In crc64 or sinf64 it is part of the name. */
    static PlNameRegex substitute = {
        .source =
            "^(?:__isoc\\d\\d_(\\w+)|__(\\w+?)(?:64)?_(?:chk|2)|("
            "(?:f|l)?stat(?:at|v?fs)?|(?:f|fre)?open(?:at)?|creat|lseek|p(?:read|write)v?|mmap|f?truncate|"
            "f(?:seeko|tello|[gs]etpos|cntl)|readdir|scandir|glob|n?ftw|mko?stemps?|tmpfile|sendfile|"
            "(?:posix_)?f(?:allocate|advise)|[gs]etrlimit|lockf)64)$"
    };
    return pl_name_fits(symbol, &substitute)
               ? g_regex_replace(substitute.compiled, symbol, -1, 0, "\\1\\2\\3", 0, NULL)
               : g_strdup(symbol);
}
