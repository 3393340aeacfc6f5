#include "capture/languages/rows.h"

static const PlAbbreviation abbreviations[] = {
    { "std::__cxx11::", "std::" },
    { "std::__1::", "std::" },
    { "std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string" },
    { 0 },
};

static const PlLibraryType types[] = {
    { "basic_string", .family = PL_FAMILY_STRING },
    { "basic_string_view", .family = PL_FAMILY_VIEW },
    { "span", .family = PL_FAMILY_SPAN },
    { "initializer_list", .family = PL_FAMILY_SPAN },
    { "vector", .family = PL_FAMILY_VECTOR },
    { "deque", .family = PL_FAMILY_DEQUE },
    { "list", .family = PL_FAMILY_LIST },
    { "forward_list", .family = PL_FAMILY_FORWARD_LIST },
    { "map", .family = PL_FAMILY_TREE },
    { "multimap", .family = PL_FAMILY_TREE },
    { "set", .family = PL_FAMILY_TREE },
    { "multiset", .family = PL_FAMILY_TREE },
    { "unordered_map", .family = PL_FAMILY_TABLE },
    { "unordered_multimap", .family = PL_FAMILY_TABLE },
    { "unordered_set", .family = PL_FAMILY_TABLE },
    { "unordered_multiset", .family = PL_FAMILY_TABLE },
    { "shared_ptr", .family = PL_FAMILY_OWNER },
    { "weak_ptr", .family = PL_FAMILY_OWNER },
    { "unique_ptr", .family = PL_FAMILY_UNIQUE_OWNER },
    { "reference_wrapper", .family = PL_FAMILY_BORROWER },
    { "__normal_iterator", .family = PL_FAMILY_ITERATOR },
    { "__wrap_iter", .family = PL_FAMILY_ITERATOR },
    { "atomic", .family = PL_FAMILY_ATOMIC },
    { "optional", .family = PL_FAMILY_OPTIONAL },
    { "array", .family = PL_FAMILY_ARRAY },
    { "stack", .family = PL_FAMILY_ADAPTOR },
    { "queue", .family = PL_FAMILY_ADAPTOR },
    { "priority_queue", .family = PL_FAMILY_ADAPTOR },
    { "pair", .family = PL_FAMILY_PAIR },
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
