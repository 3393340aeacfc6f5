#include "capture/languages/rows.h"

static const PlAbbreviation abbreviations[] = {
    { "std::__cxx11::", "std::" },
    { "std::__1::", "std::" },
    { "std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string" },
    { 0 },
};

static const PlLibraryType types[] = {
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

static const PlAllocator allocators[] = {
    { PL_HOOK_ALLOC_FIRST,
      "_Znwm _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t" },
    { PL_HOOK_ALLOC_FIRST,
      "_Znam _ZnamRKSt9nothrow_t _ZnamSt11align_val_t _ZnamSt11align_val_tRKSt9nothrow_t" },
    { 0 },
};

const PlLanguage pl_cxx = {
    .name = "C++",
    .spelling = { .mangled_prefixes = PL_LIST("_Z", "_GLOBAL_"), .abbreviations = abbreviations },
    .library_scopes = PL_LIST("std", "__gnu_cxx"),
    .library_types = types,
    .allocators = allocators,
};
