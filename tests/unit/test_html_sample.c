#include "present/report/sample.h"

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

enum { ROWS = 3000, FEATURES = 400, SLOW_ROW = 1234, UNPACKED_BYTES = 16 << 20 };

/* Features that no deflating shrinks. Every tenth call has no cost, and every other weighs 9. */
static PlCalls *wide_calls(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    PlCalls *calls = pl_calls_new("f", ROWS);
    PlColumn *time = pl_calls_add_metric(calls, "time", "ns");
    for (int row = 0; row < ROWS; row++) {
        time->values[row] = row % 10 == 1 ? NAN : row == SLOW_ROW ? 1e9 : g_rand_int_range(random, 100, 200);
        calls->weights[row] = row % 2 ? 9 : 1;
    }
    for (int i = 0; i < FEATURES; i++) {
        g_autofree char *name = g_strdup_printf("x%d", i);
        PlColumn *feature = pl_calls_add_feature(calls, name);
        for (int row = 0; row < ROWS; row++)
            feature->values[row] = g_rand_int(random);
    }
    return calls;
}

static json_t *unpack(const char *packed)
{
    gsize size = 0;
    g_autofree guchar *deflated = g_base64_decode(packed, &size);
    uLongf length = UNPACKED_BYTES;
    g_autofree Bytef *text = g_malloc(length);
    g_assert_cmpint(uncompress(text, &length, deflated, size), ==, Z_OK);
    return json_loadb((const char *)text, length, 0, NULL);
}

static void test_fits_its_room(gconstpointer room)
{
    g_autoptr(PlCalls) calls = wide_calls();
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    g_ptr_array_add(needed, "x399");
    g_autofree char *packed = pl_html_sample(calls, calls->metrics->pdata[0], needed, GPOINTER_TO_SIZE(room));
    g_assert_cmpuint(strlen(packed), <=, GPOINTER_TO_SIZE(room));
    g_assert_cmpuint(strlen(packed), >, GPOINTER_TO_SIZE(room) / 2);

    json_auto_t *sample = unpack(packed);
    json_t *features = json_object_get(sample, "features"), *costs = json_object_get(sample, "costs");
    g_assert_cmpstr(json_string_value(json_object_get(json_array_get(features, 0), "name")), ==, "x399");
    json_int_t left_out = json_integer_value(json_object_get(sample, "features_left_out"));
    g_assert_cmpint(left_out + (json_int_t)json_array_size(features), ==, FEATURES);
    double slowest = 0, weights[2] = { 0 };
    for (size_t i = 0; i < json_array_size(costs); i++) {
        g_assert_true(json_is_number(json_array_get(costs, i)));
        slowest = fmax(slowest, json_number_value(json_array_get(costs, i)));
        json_int_t row = json_integer_value(json_array_get(json_object_get(sample, "places"), i));
        weights[row % 2] += json_number_value(json_array_get(json_object_get(sample, "weights"), i));
    }
    g_assert_cmpfloat(slowest, ==, 1e9);
    double light = 0.5 / (0.5 + 0.4 * 9), error = sqrt(light * (1 - light) / (double)json_array_size(costs));
    g_assert_cmpfloat_with_epsilon(weights[0] / (weights[0] + weights[1]), light, 3 * error);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/html-sample/little-room", GSIZE_TO_POINTER(4000), test_fits_its_room);
    g_test_add_data_func("/html-sample/much-room", GSIZE_TO_POINTER(300000), test_fits_its_room);
    return g_test_run();
}
