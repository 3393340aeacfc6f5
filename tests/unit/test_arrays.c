#include "base/arrays.h"

typedef struct {
    guint32 place;
    guint64 key;
} Element;

static void check_sorting(guint count, guint64 mask)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    g_autoptr(GArray) elements = g_array_new(FALSE, FALSE, sizeof(Element));
    g_autofree guint64 *keys = g_new(guint64, count + 1);
    for (guint i = 0; i < count; i++) {
        keys[i] = ((guint64)g_rand_int(random) << 32 | g_rand_int(random)) & mask;
        g_array_append_vals(elements, &(Element){ i, keys[i] }, 1);
    }
    pl_array_sort_by_word(elements, offsetof(Element, key));
    g_assert_cmpuint(elements->len, ==, count);
    for (guint i = 0; i < count; i++) {
        const Element *element = &g_array_index(elements, Element, i);
        g_assert_cmpuint(element->key, ==, keys[element->place]);
        g_assert_true(!i || element[-1].key < element->key ||
                      (element[-1].key == element->key && element[-1].place < element->place));
    }
}

static void test_sorting_is_stable_over_all_digits(void)
{
    const guint64 masks[] = { 0, 0xf, 0x8000000000000100, G_MAXUINT64 };
    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++)
        for (guint count = 0; count < 2000; count = 3 * count + 1)
            check_sorting(count, masks[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/arrays/sorting", test_sorting_is_stable_over_all_digits);
    return g_test_run();
}
