#include "data/law/growth.h"
#include "data/law/parse.h"

#include <math.h>
#include <string.h>

/* @body is a law's indented lines. @expected has a line for each feature. */
static void assert_growth(const char *metric, const char *body, const char *expected)
{
    g_autofree char *source = g_strdup_printf("f.%s\n %s", metric, body);
    g_autoptr(GError) error = NULL;
    g_autoptr(PlLawFile) file = pl_law_file_parse("t", source, strlen(source), &error);
    g_assert_no_error(error);
    g_autoptr(GArray) all = pl_law_growth(((const PlContract *)file->contracts->pdata[0])->law);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++) {
        const PlGrowth *growth = &g_array_index(all, PlGrowth, i);
        double stated = growth->order.base ? growth->order.base : growth->order.power;
        g_assert_false(growth->interval.low > stated || growth->interval.high < stated);
        g_assert_cmpint(growth->is_settled, ==,
                        !strstr(growth->text, " too ") && !strstr(growth->text, "not settled"));
        g_assert_cmpint(growth->is_outgrown, ==, strstr(growth->text, "n <= ") != NULL);
        g_string_append_printf(found, "%s%s", i ? "\n" : "", growth->text);
    }
    g_assert_cmpstr(found->str, ==, expected);
}

#define WIDE "seen n in 10..100000, 1000 calls\n "

static void test_orders(void)
{
    assert_growth("time", WIDE "5ns ±5%", "");
    assert_growth("time", WIDE "5ns * n ±5%", "grows linearly with n (power 0.8 to 1.2)");
    assert_growth("time", WIDE "9ns * n + 5ns * n^2 ±5%", "grows with the square of n (power 1.8 to 2.2)");
    assert_growth("time", WIDE "5ns * n*log2(n) ±5%", "grows as n*log2(n) (power 0.9 to 1.3)");
    assert_growth("time", WIDE "8ns * n + 0.2ns * n*log2(n) ±5%", "grows linearly with n (power 0.8 to 1.2)");
    assert_growth("time", WIDE "8ns * n + 2ns * n*log2(n) ±5%", "grows as n*log2(n) (power 0.9 to 1.3)");
    assert_growth("time", WIDE "5ns * log2(n) ±5%", "grows as log2(n) (power -0.1 to 0.3)");
    assert_growth("time", WIDE "5ns * n^1.58 ±5%", "grows as n^1.58 (power 1.4 to 1.8)");
    assert_growth("time", WIDE "1ms - 5ns * n ±5%", "falls as n rises");
    assert_growth("time", "seen p in 1..256, 500 calls\n 90us + 3ms / p ±5%",
                  "falls as 1/p (power -1.1 to -0.6)");
    assert_growth("time", "seen n in 4..24, 500 calls\n 3ns * 2^n ±5%",
                  "doubles with each n (base 1.74 to 2.3)");
    assert_growth("time", "seen n in 1..9000, m in 1..900, 500 calls\n 3ns * min(n, m) ±5%",
                  "grows linearly with min(n, m) (power 0.8 to 1.2)");
}

static void test_certain_laws_have_no_margin(void)
{
    assert_growth("time", "5ns * a + 1ns * b^3 + 1ns * log2(c) + 2ns * d^2",
                  "grows with the cube of b\ngrows with the square of d\ngrows linearly with a");
    assert_growth("alloc", "seen n in 100..110\n 8B * n exactly", "grows linearly with n");
    assert_growth("alloc", "seen n in 0..100\n 4kB + 8B * n exactly",
                  "grows linearly with n, but a fixed cost is still most of the largest call");
    assert_growth("blocks", "seen n in 1000..1900, 900 calls\n 8 * n ±1%",
                  "grows linearly with n (power 0.9 to 1.1)");
}

static void test_doubts(void)
{
    assert_growth("time", "seen n in 1000..1900, 900 calls\n 8ns * n ±1%",
                  "n spans too little (1000..1900) to tell linear from quadratic; record n up to 16000");
    assert_growth("time", "seen n in 1000..1900, 900 calls\n 8ns * n^2 ±1%",
                  "n spans too little (1000..1900) to tell linear from quadratic; record n up to 16000");
    assert_growth("time", "seen n in 1..100, 900 calls\n 1us + 3ns * n ±5%",
                  "a fixed cost is still most of the largest call, so growth with n is not settled; record n "
                  "up to 6400");
    assert_growth("time", WIDE "3ns * n + 0.00001ns * n^2 ±5%",
                  "the term in n^2 is under half of the largest call, so growth with n is not settled; "
                  "record n up to 6400000");
    assert_growth("time", WIDE "3ns * n + 0.00006ns * n^2 ±5%",
                  "the term in n^2 leads over too short a span (50000..100000) to tell linear from "
                  "quadratic; record n up to 800000");
    assert_growth("time", WIDE "3ns * n^1.1 ±5%",
                  "growth with n (power 0.9 to 1.3) is too unsure to tell linear from n^1.1");
    assert_growth("time", "seen n in 10..1000, 4 calls\n 3ns * n ±60%",
                  "growth with n (power -0.3 to 2.3) rests on too few calls to tell linear from quadratic");
    assert_growth("time", "seen n in 7..7, 40 calls\n 3ns * n ±5%",
                  "n spans too little (7..7) to tell linear from quadratic; record n up to 110");
    assert_growth("time", "seen n in 20..21, 40 calls\n 3ns * 1.62^n ±5%",
                  "n spans too little (20..21) to confirm 1.62^n; record n up to 26");
    assert_growth("time", "seen p in 1..2, 40 calls\n 3ms / p ±5%",
                  "p spans too little (1..2) to tell 1/p^2 from 1/p; record p up to 16");
}

static void test_cases_and_modes(void)
{
    assert_growth("time", WIDE "when mode == SCAN: 9ns * n\n when mode == JOIN: 1ns * n^2",
                  "grows with the square of n (power 1.8 to 2.2) when mode == JOIN");
    assert_growth("time", WIDE "when mode == SCAN: 9ns * n\n otherwise: 1ns * n",
                  "grows linearly with n (power 0.8 to 1.2)");
    assert_growth("time", WIDE "when mode == HIT: 9ns\n otherwise:\n 70% 5ns\n 30% 1ns * n",
                  "grows linearly with n (power 0.8 to 1.2) in 30% of calls where no other case holds");
    assert_growth("time", WIDE "when n > 18: 9ns * n\n otherwise: 1ns * n^2",
                  "n spans too little (10..18) to tell linear from quadratic when n <= 18");
    assert_growth("time", "seen n in 10..1000, p in 1..64, 900 calls\n 8us * n / p ±5%",
                  "grows linearly with n (power 0.8 to 1.2)\nfalls as 1/p (power -1.2 to -0.8)");
}

static void test_steps_of_a_cache(void)
{
    assert_growth("time", WIDE "when n <= 12000: 45ns * n\n when n > 12000: 0.027ns * n*log2(n)^3",
                  "grows linearly with n (power 1 to 1.5); each n costs 45ns up to about 12000, and then "
                  "67ns rising to 120ns");
    assert_growth("time",
                  WIDE "when k == A and n <= 900: 2us + 3ns * n\n when k == A and n <= 30000: 2us + 5ns * "
                       "n\n when k == A: 2us + 11ns * n\n otherwise: 1ns",
                  "grows linearly with n (power 0.9 to 1.4) when k == A; each n costs 3ns up to about 900, "
                  "then 5ns up to about 30000, and then 11ns");
    assert_growth(
        "time", WIDE "when n <= 60000: 1ns * n*log2(n)\n otherwise: 40ns * n",
        "grows linearly with n (power 1 to 1.5); each n costs 16ns up to about 60000, and then 40ns");
}

static gboolean is_outgrown(const char *cases)
{
    g_autofree char *source = g_strconcat("f.time\n seen m in 1..200, n in 1..200, 900 calls\n", cases, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(PlLawFile) file = pl_law_file_parse("t", source, strlen(source), &error);
    g_assert_no_error(error);
    g_autoptr(GArray) all = pl_law_growth(((const PlContract *)file->contracts->pdata[0])->law);
    return g_array_index(all, PlGrowth, 0).is_outgrown;
}

static void test_a_threshold_on_another_feature_can_end_a_curve(void)
{
#define SMALL " when n <= 21: 36ns * 1.16^m\n  seen m in 1..21, 800 calls\n"
    g_assert_true(is_outgrown(SMALL " when n > 21: 0.3ns * m^3\n  seen m in 20..200, 100 calls\n"));
    g_assert_false(is_outgrown(SMALL " when n > 21: 0.3ns * m^3\n  seen m in 1..25, 100 calls\n"));
    g_assert_false(is_outgrown(SMALL " when n > 21: 30ns\n  seen m in 20..200, 100 calls\n"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/growth/orders", test_orders);
    g_test_add_func("/growth/certain-laws-have-no-margin", test_certain_laws_have_no_margin);
    g_test_add_func("/growth/doubts", test_doubts);
    g_test_add_func("/growth/cases-and-modes", test_cases_and_modes);
    g_test_add_func("/growth/steps-of-a-cache", test_steps_of_a_cache);
    g_test_add_func("/growth/outgrown", test_a_threshold_on_another_feature_can_end_a_curve);
    return g_test_run();
}
