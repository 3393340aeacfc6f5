#include "capture/languages/rows.h"

/* Any other type of the library stands for its one field, if it has only one, as String and Rc do. */
static const PlLibraryType types[] = {
    { "Vec", PL_FAMILY_COUNTED, "len" },
    { "LinkedList", PL_FAMILY_COUNTED, "len" },
    { "BTreeMap", PL_FAMILY_COUNTED, "length" },
    { "RawTableInner", PL_FAMILY_COUNTED, "items" },
    { "VecDeque", PL_FAMILY_DEQUE, "len" },
    { "Iter", PL_FAMILY_ITERATOR, NULL },
    { "IterMut", PL_FAMILY_ITERATOR, NULL },
    { "IntoIter", PL_FAMILY_ITERATOR, NULL },
    { "Option", PL_FAMILY_OPTIONAL, "Some" },
    { "Cow", PL_FAMILY_VIEW, NULL },
    { "HashMap", PL_FAMILY_ADAPTOR, "table" },
    { "RawTable", PL_FAMILY_ADAPTOR, "table" },
    { "RcBox", PL_FAMILY_ADAPTOR, "value" },
    { "RcInner", PL_FAMILY_ADAPTOR, "value" },
    { "ArcInner", PL_FAMILY_ADAPTOR, "data" },
    { "RefCell", PL_FAMILY_ADAPTOR, "value" },
    { "Ref", PL_FAMILY_ADAPTOR, "value" },
    { "RefMut", PL_FAMILY_ADAPTOR, "value" },
    { "Mutex", PL_FAMILY_ADAPTOR, "data" },
    { "MutexGuard", PL_FAMILY_ADAPTOR, "lock" },
    { "RwLock", PL_FAMILY_ADAPTOR, "data" },
    { "RwLockReadGuard", PL_FAMILY_ADAPTOR, "data" },
    { "RwLockWriteGuard", PL_FAMILY_ADAPTOR, "lock" },
    { "CharIndices", PL_FAMILY_ADAPTOR, "iter" },
    { "Enumerate", PL_FAMILY_ADAPTOR, "iter" },
    { "Map", PL_FAMILY_ADAPTOR, "iter" },
    { "Peekable", PL_FAMILY_ADAPTOR, "iter" },
    { "Range", PL_FAMILY_PAIR, NULL },
    { "RangeInclusive", PL_FAMILY_PAIR, NULL },
    { "Duration", PL_FAMILY_PAIR, NULL },
    { "Cursor", PL_FAMILY_PAIR, NULL },
    { "Weak", PL_FAMILY_HANDLE, NULL },
    { "OwnedFd", PL_FAMILY_HANDLE, NULL },
    { "Condvar", PL_FAMILY_HANDLE, NULL },
    { "Once", PL_FAMILY_HANDLE, NULL },
    { "Error", PL_FAMILY_HANDLE, NULL },
    { 0 },
};

static const PlToolchain rustc = {
    .mark = "rust_eh_personality",
    .debug_advice = "set `debug = true` under [profile.release] in Cargo.toml, or give rustc -g, and do not "
                    "strip it",
    .unoptimised = "opt-level 0",
    .optimise_advice = "build it with `cargo build --release` or `rustc -O -g`",
    .no_inlining = "mark it #[inline(never)]",
};

/* Its older mangling is a form of C++'s, and its usual allocator is C's. */
const PlLanguage pl_rust = {
    .name = "Rust",
    .toolchain = &rustc,
    .spelling = { .mangled_prefixes = PL_LIST("_R") },
    .library_scopes = PL_LIST("std", "core", "alloc", "hashbrown"),
    .library_types = types,
};
