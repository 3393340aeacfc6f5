#include "base/short_names.h"
#include "base/shortener.h"

#include <string.h>

/* A scope that makes any name long. */
#define LONG "a_library_with_a_long_name::version_3_11_2::detail::"

static GHashTable *shorten(const char *const *names)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (; *names; names++)
        g_ptr_array_add(all, (char *)*names);
    return pl_short_names(all);
}

typedef struct {
    const char *full, *shown; /* among the others */
} Pair;

static void expect(const Pair *pairs)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Pair *pair = pairs; pair->full; pair++)
        g_ptr_array_add(names, (char *)pair->full);
    g_autoptr(GHashTable) short_names = pl_short_names(names);
    for (const Pair *pair = pairs; pair->full; pair++) {
        g_assert_cmpstr(pl_short_name(short_names, pair->full), ==, pair->shown);
        g_assert_cmpint(pl_is_short_name_of(pair->shown, pair->full), ==,
                        !g_str_equal(pair->full, pair->shown));
    }
}
#define EXPECT(...) expect((const Pair[]){ __VA_ARGS__, { 0 } })

static void test_whole_names(void)
{
    const char *command = "python3 -c 'print(sum(range(1000000)))' --and more::words<here>";
    EXPECT({ "std::vector<int>::push_back(int const&)", "std::vector<int>::push_back(int const&)" },
           { command, command });
    g_assert_cmpstr(pl_short_name(NULL, LONG "f"), ==, LONG "f");
    g_assert_false(pl_is_short_name_of("vector::clear", "std::vector<int>::clear"));
}

static void test_cxx(void)
{
    EXPECT({ LONG "parser<std::map<int, long> >::key(std::string&) const", "parser::key" },
           { LONG "(anonymous namespace)::helper", "detail::helper" },
           { LONG "tree<int>::~tree.deleting", "tree::~tree.deleting" },
           { LONG "tree<int>::~tree", "tree::~tree" },
           { LONG "tree<int>::walk(int).part", "tree::walk.part" },
           { LONG "fixed<((3)>(2)), &x::operator< >::get", "fixed::get" },
           { LONG "run(int) const::{lambda(std::pair<int, int>)#2}::operator()",
             "detail::run::{lambda#2}::operator()" },
           { LONG "run(int)::Local::step", "Local::step" },
           { "non-virtual thunk to " LONG "file::close", "non-virtual thunk to file::close" });
}

static void test_operators(void)
{
    EXPECT({ LONG "operator< <x::y>", "detail::operator<" },
           { LONG "operator<< <x::y>(int)", "detail::operator<<" },
           { LONG "operator>><x::y>", "detail::operator>>" },
           { LONG "operator!=<x::y>", "detail::operator!=" },
           { LONG "it<int>::operator->() const", "it::operator->" },
           { LONG "it<int>::operator()(int)", "it::operator()" },
           { LONG "it<int>::operator new[](unsigned long)", "it::operator new[]" },
           { LONG "it<int>::operator std::vector<int>() const", "it::operator vector" },
           { LONG "it<int>::operators<int>", "it::operators" });
}

static void test_rust(void)
{
    EXPECT({ "<" LONG "Walker<T> as core::iter::Iterator>::next", "Walker::next" },
           { LONG "<impl core::fmt::Debug for usize>::fmt", "usize::fmt" },
           { LONG "walk::{{closure}}", "detail::walk::{{closure}}" },
           { LONG "sort::<fn(u8) -> u8>::{closure#0}", "detail::sort::{closure#0}" },
           { "core::ptr::drop_in_place<" LONG "Table>", "ptr::drop_in_place<Table>" },
           { "core::ptr::drop_in_place<" LONG "Row>", "ptr::drop_in_place<Row>" },
           { "<" LONG "Key as core::fmt::Debug>::fmt", "<Key as Debug>::fmt" },
           { "<" LONG "Key as core::fmt::Display>::fmt", "<Key as Display>::fmt" });
}

static void test_what_tells_apart(void)
{
    EXPECT({ LONG "json::reader::read", "json::reader::read" }, { "xml::reader::read", "xml::reader::read" });
    EXPECT({ LONG "file::put(x::Row const&)", "file::put(Row const&)" },
           { LONG "file::put(int) const", "file::put(int) const" });
    EXPECT({ LONG "vector<x::Row, std::allocator<x::Row> >::clear", "vector<Row>::clear" },
           { LONG "vector<std::pair<int, int> >::clear", "vector<pair<int, int>>::clear" },
           { LONG "vector<std::pair<int, long> >::clear", "vector<pair<int, long>>::clear" });
    EXPECT({ LONG "map<int, x::Row>::at", "map<int, Row>::at" },
           { LONG "map<int, long>::at", "map<int, long>::at" },
           { LONG "map<char, long>::at", "map<char, ...>::at" });
}

/* Law files hold these, so the digits must not change. */
static void test_hashes(void)
{
    EXPECT({ LONG "set<x::Row>::add.part", "set::add~6725.part" },
           { LONG "set<y::Row>::add.part", "set::add~1d33.part" });
    g_assert_true(pl_is_short_name_of("set::add.part", LONG "set<x::Row>::add.part"));
    g_assert_false(pl_is_short_name_of("set::add~1d33.part", LONG "set<x::Row>::add.part"));
}

static void test_repeats(void)
{
    g_autofree char *copy = g_strdup(LONG "a::f");
    g_autoptr(GHashTable) short_names = shorten((const char *const[]){ LONG "a::f", copy, NULL });
    g_assert_cmpstr(pl_short_name(short_names, copy), ==, "a::f");
}

/* So many that some share four digits of their hashes. */
static void test_many_namesakes(void)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 3000; i++)
        g_ptr_array_add(names, g_strdup_printf(LONG "set<n%d::Row>::add", i));
    g_autoptr(GHashTable) short_names = pl_short_names(names),
                          seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        const char *name = pl_short_name(short_names, names->pdata[i]);
        g_assert_cmpuint(strlen(name), <=, strlen("set::add~12345678"));
        g_assert_true(g_hash_table_add(seen, (char *)name));
    }
}

static void test_cut_off_names(void)
{
    const char *whole =
        LONG "<impl a::B for c<[u8; 4]>>::f<g(int)::{lambda(int)#1}>(void (*)(int)) const::operator int";
    for (size_t length = 0; length <= strlen(whole); length++) {
        g_autofree char *name = g_strndup(whole, length);
        g_autoptr(GHashTable) short_names = shorten((const char *const[]){ name, NULL });
        const char *shown = pl_short_name(short_names, name);
        g_assert_true(shown == name || pl_is_short_name_of(shown, name));
    }
}

static void test_text(void)
{
    g_autoptr(PlShortener) shortener = pl_shortener_new();
    pl_shortener_add(shortener, LONG "a::f");
    pl_shortener_add(shortener, LONG "a::f.part");
    pl_shortener_add(shortener, LONG "a::f.other");
    g_autofree char *text =
        pl_shortener_apply(shortener, LONG "a::f.time, " LONG "a::f.part's " LONG "a::f2 " LONG "a::f");
    g_assert_cmpstr(text, ==, "a::f.time, a::f.part's " LONG "a::f2 a::f");
    pl_shortener_add(shortener, "b::a::f");
    g_autofree char *later = pl_shortener_apply(shortener, LONG "a::f");
    g_assert_cmpstr(later, ==, "detail::a::f");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/short-names/whole-names", test_whole_names);
    g_test_add_func("/short-names/cxx", test_cxx);
    g_test_add_func("/short-names/operators", test_operators);
    g_test_add_func("/short-names/rust", test_rust);
    g_test_add_func("/short-names/what-tells-apart", test_what_tells_apart);
    g_test_add_func("/short-names/hashes", test_hashes);
    g_test_add_func("/short-names/repeats", test_repeats);
    g_test_add_func("/short-names/many-namesakes", test_many_namesakes);
    g_test_add_func("/short-names/cut-off-names", test_cut_off_names);
    g_test_add_func("/short-names/text", test_text);
    return g_test_run();
}
