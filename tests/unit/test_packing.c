#include "data/profile/packing.h"

#include <math.h>

static void test_round_trip(void)
{
    const double values[] = { 0, -1, 63, 64, NAN, 0.1, -0x1p53, 0x1p53, 1e300, 1.8e19, NAN, NAN };
    enum { COUNT = G_N_ELEMENTS(values) };
    guint8 bytes[PL_PACKED_SIZE(COUNT)];
    double found[COUNT];
    g_assert_true(pl_unpack(bytes, pl_pack(values, COUNT, bytes), found, COUNT));
    for (size_t i = 0; i < COUNT; i++)
        g_assert_true(isnan(values[i]) ? isnan(found[i]) : found[i] == values[i]);
}

static void test_stored_form(void)
{
    const guint8 expected[] = { 2, 5, 0, 0xca, 0x01 };
    guint8 bytes[PL_PACKED_SIZE(5)];
    g_assert_cmpmem(bytes, pl_pack((const double[]){ 0, -1, NAN, 100, NAN }, 5, bytes), expected,
                    sizeof expected);
}

static void test_malformed(void)
{
    double value;
    g_assert_false(pl_unpack((const guint8[]){ 0x80 }, 1, &value, 1));
    g_assert_false(pl_unpack((const guint8[]){ 1, 0, 0 }, 3, &value, 1));
    g_assert_false(pl_unpack((const guint8[]){ 2, 2 }, 2, &value, 1));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/packing/round-trip", test_round_trip);
    g_test_add_func("/packing/stored-form", test_stored_form);
    g_test_add_func("/packing/malformed", test_malformed);
    return g_test_run();
}
