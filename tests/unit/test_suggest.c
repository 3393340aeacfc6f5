#include "base/suggest.h"

static void expect(const char *typed, const char *expected)
{
    const char *known[] = { "list_sort_impl", "list_sort", "record", "report", "record" };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        g_ptr_array_add(names, (char *)known[i]);
    g_autofree char *found = pl_suggest(typed, names, 3);
    g_assert_cmpstr(found, ==, expected);
}

static void test_near_names(void)
{
    expect("recrod", "record");
    expect("LIST_SORT_IMPL", "list_sort_impl");
    expect("sort", "list_sort, list_sort_impl");
    expect("frobnicate", NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/suggest/near-names", test_near_names);
    return g_test_run();
}
