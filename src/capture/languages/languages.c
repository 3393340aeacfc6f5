#include "capture/languages/languages.h"

#include <string.h>

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const PlAllocator c_allocators[] = {
    { PL_HOOK_ALLOC_FIRST, "malloc valloc pvalloc mallocx" },
    { PL_HOOK_ALLOC_SECOND, "realloc rallocx memalign aligned_alloc" },
    { PL_HOOK_ALLOC_THIRD, "posix_memalign" },
    { PL_HOOK_CALLOC, "calloc" },
    { PL_HOOK_REALLOCARRAY, "reallocarray" },
    { 0 },
};

static const PlAbbreviation cxx_abbreviations[] = {
    { "std::__cxx11::", "std::" },
    { "std::__1::", "std::" },
    { "std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string" },
    { 0 },
};

static const PlLibraryType cxx_types[] = {
    { "basic_string", PL_FAMILY_STRING },
    { "basic_string_view", PL_FAMILY_VIEW },
    { "span", PL_FAMILY_SPAN },
    { "initializer_list", PL_FAMILY_SPAN },
    { "vector", PL_FAMILY_VECTOR },
    { "deque", PL_FAMILY_DEQUE },
    { "list", PL_FAMILY_LIST },
    { "forward_list", PL_FAMILY_FORWARD_LIST },
    { "map", PL_FAMILY_TREE },
    { "multimap", PL_FAMILY_TREE },
    { "set", PL_FAMILY_TREE },
    { "multiset", PL_FAMILY_TREE },
    { "unordered_map", PL_FAMILY_TABLE },
    { "unordered_multimap", PL_FAMILY_TABLE },
    { "unordered_set", PL_FAMILY_TABLE },
    { "unordered_multiset", PL_FAMILY_TABLE },
    { "shared_ptr", PL_FAMILY_OWNER },
    { "weak_ptr", PL_FAMILY_OWNER },
    { "unique_ptr", PL_FAMILY_UNIQUE_OWNER },
    { "reference_wrapper", PL_FAMILY_BORROWER },
    { "__normal_iterator", PL_FAMILY_ITERATOR },
    { "__wrap_iter", PL_FAMILY_ITERATOR },
    { "atomic", PL_FAMILY_ATOMIC },
    { "optional", PL_FAMILY_OPTIONAL },
    { "array", PL_FAMILY_ARRAY },
    { "stack", PL_FAMILY_ADAPTOR },
    { "queue", PL_FAMILY_ADAPTOR },
    { "priority_queue", PL_FAMILY_ADAPTOR },
    { "pair", PL_FAMILY_PAIR },
    { 0 },
};

static const PlAllocator cxx_allocators[] = {
    { PL_HOOK_ALLOC_FIRST,
      "_Znwm _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t" },
    { PL_HOOK_ALLOC_FIRST,
      "_Znam _ZnamRKSt9nothrow_t _ZnamSt11align_val_t _ZnamSt11align_val_tRKSt9nothrow_t" },
    { 0 },
};

static const PlInterpreter php = {
    .key = "php",
    /* After all other extensions have started, and just before the list of observers is closed. */
    .start_up = "zend_observer_post_startup",
    .extension = "perflaw-php.so",
    .build_package = "php-dev",
    .command_package = "php-cli",
    .command = "php",
    .script_start = "<?php",
    .script_suffix = ".php",
    .features = "arguments, lengths and properties",
    .example = "CLASS::METHOD",
    .trial_script = "trial.php",
    .trial_option = "-n", /* With no php.ini, no optimiser takes the empty call away. */
};

static const PlAllocator php_allocators[] = {
    { PL_HOOK_ALLOC_FIRST, "_emalloc _emalloc_large _emalloc_huge" },
    { PL_HOOK_ALLOC_SECOND, "_erealloc _erealloc2 _estrndup" },
    { PL_HOOK_CALLOC, "_ecalloc" },
    { PL_HOOK_ALLOC_TAILED, "_safe_emalloc" },
    { PL_HOOK_REALLOC_TAILED, "_safe_erealloc" },
    { 0 },
};

static const guint32 php_sizes[] = { 8,   16,   24,   32,   40,   48,   56,   64,   80,  96,  112,
                                     128, 160,  192,  224,  256,  320,  384,  448,  512, 640, 768,
                                     896, 1024, 1280, 1536, 1792, 2048, 2560, 3072, 0 };

const PlLanguage pl_languages[] = {
    {
        .name = "C",
        .allocators = c_allocators,
    },
    {
        .name = "C++",
        .spelling = { .mangled_prefixes = LIST("_Z", "_GLOBAL_"), .abbreviations = cxx_abbreviations },
        .library_scopes = LIST("std", "__gnu_cxx"),
        .library_types = cxx_types,
        .allocators = cxx_allocators,
    },
    {
        /* Its older mangling is a form of C++'s, and its usual allocator is C's. */
        .name = "Rust",
        .spelling = { .mangled_prefixes = LIST("_R") },
        .library_scopes = LIST("std"),
    },
    {
        .name = "PHP",
        .interpreter = &php,
        .spelling = { .scope_separators = LIST("\\", "->"), .ignores_case = TRUE },
        .allocators = php_allocators,
        .fixed_allocator = "_emalloc_",
        .fixed_sizes = php_sizes,
    },
    { 0 },
};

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

gboolean pl_is_library_scope(const char *name)
{
    PL_EACH_LANGUAGE (language)
        if (language->library_scopes && g_strv_contains(language->library_scopes, name))
            return TRUE;
    return FALSE;
}

PlTypeFamily pl_library_family(const char *name, size_t length)
{
    PL_EACH_LANGUAGE (language)
        for (const PlLibraryType *type = language->library_types; type && type->name; type++)
            if (strncmp(name, type->name, length) == 0 && !type->name[length])
                return type->family;
    return PL_FAMILY_UNKNOWN;
}
