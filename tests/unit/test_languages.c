#include "base/rust_paths.h"
#include "capture/inspect/demangle.h"
#include "capture/languages/languages.h"
#include "capture/record/hooks.h"

static const PlLanguage *language_named(const char *name)
{
    PL_EACH_LANGUAGE (language)
        if (g_str_equal(language->name, name))
            return language;
    g_assert_not_reached();
}

static void test_symbols_get_their_source_names(void)
{
    static const char *const cases[][2] = {
        { "qsort.part.0", "qsort" },
        { "_ZN5store5Index7rebuildEi", "store::Index::rebuild" },
        { "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc", "std::string::append" },
        { "_ZN5store5index7rebuild17h0123456789abcdefE", "store::index::rebuild" },
        { "_ZN48_$LT$gen..llvm..Module$u20$as$u20$core..Drop$GT$4drop17h0123456789abcdefE.llvm.42",
          "<gen::llvm::Module as core::Drop>::drop" },
        { "_RNvMCs1234_5storeNtB2_5Index7rebuild", "store::Index::rebuild" },
        { "__model_MOD_smooth.isra.0", "model::smooth" },
        { "__model.details_MOD_smooth", "model::details::smooth" },
        { "__GI_MOD_init", "__GI_MOD_init" },
        { "_RNvNtCs1234_5store5index7rebuild", "store::index::rebuild" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = pl_symbol_source_name(cases[i][0], FALSE);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

static void test_a_rust_method_has_other_paths(void)
{
    static const char *const cases[][2] = {
        { "<a::Cart<T> as core::Add<u8>>::add", "a::Cart::add core::Add::add <Cart as Add>::add" },
        { "a::b::<impl c::Show for d::Cart<fn() .> u8>>::show::<u8>",
          "d::Cart::show c::Show::show <Cart as Show>::show" },
        { "core::str::<impl str>::trim", "str::trim" },
        { "a::Cart<T>::add", "" },
        { "<a::Cart as", "" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) paths = pl_rust_other_paths(cases[i][0]);
        g_autofree char *all = paths ? g_strjoinv(" ", paths) : g_strdup("");
        g_assert_cmpstr(all, ==, cases[i][1]);
    }
}

static void test_rusts_library_is_told_from_the_program(void)
{
    g_assert_true(pl_symbol_is_standard("_R", "core::ptr::drop_in_place<shop::Cart>"));
    g_assert_true(pl_symbol_is_standard("_R", "<&mut alloc::vec::Vec<shop::Item> as core::fmt::Debug>::fmt"));
    g_assert_true(pl_symbol_is_standard("_ZN3foo17h0123456789abcdefE", "<[T] as core::fmt::Debug>::fmt"));
    g_assert_false(pl_symbol_is_standard("_R", "<shop::Cart as core::fmt::Debug>::fmt"));
    g_assert_false(pl_symbol_is_standard("_R", "<alloc::vec::Vec<T> as shop::Total>::total"));
    g_assert_false(pl_symbol_is_standard("_R", "shop::total"));
    g_assert_false(pl_symbol_is_standard("_ZN4core5startEv", "core::start"));
}

static void test_spellings_of_one_name_are_made_alike(void)
{
    const PlLanguage *php = language_named("PHP");
    g_autofree char *typed = pl_language_normal_name(php, "\\Shop\\Cart->addItem");
    g_autofree char *native = pl_language_normal_name(language_named("C++"), "shop::Cart::addItem");
    g_assert_cmpstr(typed, ==, "shop::cart::additem");
    g_assert_cmpstr(native, ==, "shop::Cart::addItem");
    g_assert_cmpstr(pl_language_unscoped(php, "Shop\\Cart::add"), ==, "Cart::add");
}

static void test_scripts_and_types_are_recognised(void)
{
    g_assert_true(pl_language_of_script("index.php", "") == language_named("PHP"));
    g_assert_true(pl_language_of_script("index", "<?php echo 1;") == language_named("PHP"));
    g_assert_null(pl_language_of_script("notes.txt", "hello"));
    g_assert_cmpint(pl_language_library_type(language_named("C++"), "map<int, int>", 3).family, ==,
                    PL_FAMILY_TREE);
    g_assert_cmpint(pl_language_library_type(language_named("C++"), "ma<int>", 2).family, ==,
                    PL_FAMILY_UNKNOWN);
}

/* Zend/zend_alloc_sizes.h has thirty, from 8 to 3072. */
static void test_fixed_sizes_fit_in_the_session(void)
{
    guint32 sizes[PL_MAX_FIXED_SIZES] = { 0 };
    pl_hooks_fixed_sizes(sizes);
    g_assert_cmpuint(sizes[0], ==, 8);
    g_assert_cmpuint(sizes[29], ==, 3072);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/languages/symbols", test_symbols_get_their_source_names);
    g_test_add_func("/languages/rust-paths", test_a_rust_method_has_other_paths);
    g_test_add_func("/languages/rust-library", test_rusts_library_is_told_from_the_program);
    g_test_add_func("/languages/spellings", test_spellings_of_one_name_are_made_alike);
    g_test_add_func("/languages/scripts-and-types", test_scripts_and_types_are_recognised);
    g_test_add_func("/languages/fixed-sizes", test_fixed_sizes_fit_in_the_session);
    return g_test_run();
}
