#include "data/law/file.h"
#include "data/law/file_text.h"
#include "data/law/json.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>

static PlLawFile *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    PlLawFile *file = pl_law_file_parse("t.laws", text, strlen(text), &error);
    g_assert_no_error(error);
    return file;
}

static void assert_reads_as(const char *typed, const char *canonical)
{
    g_autoptr(PlLawFile) file = parse(typed);
    g_assert_cmpuint(file->contracts->len, ==, 1);
    g_autofree char *text = pl_contract_text(file->contracts->pdata[0]);
    g_assert_cmpstr(g_strchomp(text), ==, canonical);
}

static void assert_refused(const char *typed, const char *start)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(pl_law_file_parse("t", typed, strlen(typed), &error));
    g_autofree char *found = g_strndup(error->message, strlen(start));
    g_assert_cmpstr(found, ==, start);
}

static void test_version_1(void)
{
    g_autoptr(PlLawFile) file = pl_law_file_load(PL_TEST_DATA "/version-1.laws", NULL);
    g_assert_cmpuint(file->contracts->len, ==, 8);
    for (guint i = 0; i < file->contracts->len; i++) {
        const PlContract *contract = file->contracts->pdata[i];
        g_autofree char *text = pl_contract_text(contract);
        g_assert_cmpstr(text, ==, contract->source);
    }
    const PlContract *lookup = file->contracts->pdata[0], *percentile = file->contracts->pdata[4];
    const PlCase *scan = lookup->law->cases->pdata[1];
    const PlComponent *slow = scan->components->pdata[1];
    g_assert_cmpfloat(slow->formula.intercept, ==, 2.1e6);
    g_assert_cmpfloat(slow->probability, ==, 0.28);
    g_assert_cmpuint(lookup->law->total_calls, ==, 50000);
    g_assert_cmpuint(lookup->offsets->len, ==, 3);
    g_assert_cmpfloat(percentile->level, ==, 0.999);
}

static void test_version_2(void)
{
    g_autoptr(PlLawFile) file = pl_law_file_load(PL_TEST_DATA "/version-2.laws", NULL);
    const PlContract *contract = file->contracts->pdata[0];
    g_autofree char *text = pl_contract_text(contract);
    g_assert_cmpstr(text, ==, contract->source);
    g_assert_cmpfloat(contract->law->reference_loop, ==, 111);
    g_assert_cmpfloat(contract->law->sensitivity, ==, 1.1);
    g_autofree char *whole = pl_law_file_text(file->contracts, NULL, NULL);
    g_assert_true(g_str_has_prefix(whole, "version 2\n"));
}

static void test_version_3(void)
{
    g_autoptr(PlLawFile) file = pl_law_file_load(PL_TEST_DATA "/version-3.laws", NULL);
    const int versions[] = { 3, 3, 1, 1, 3, 3 };
    g_assert_cmpuint(file->contracts->len, ==, G_N_ELEMENTS(versions));
    for (guint i = 0; i < G_N_ELEMENTS(versions); i++) {
        PlContract *contract = file->contracts->pdata[i];
        g_autofree char *text = pl_contract_text(contract);
        g_assert_cmpstr(text, ==, contract->source);
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, contract);
        g_autofree char *whole = pl_law_file_text(alone, NULL, NULL);
        g_assert_cmpint(whole[strlen("version ")] - '0', ==, versions[i]);
    }
}

static void test_version_3_totals(void)
{
    g_autofree char *stored = NULL;
    g_assert_true(g_file_get_contents(PL_TEST_DATA "/version-3-totals.laws", &stored, NULL, NULL));
    g_autoptr(PlLawFile) file = pl_law_file_load(PL_TEST_DATA "/version-3-totals.laws", NULL);
    g_autofree char *text = pl_law_file_text(file->contracts, file->totals, NULL);
    g_assert_cmpstr(text, ==, stored);
}

static void test_divisors_minima_and_exponentials(void)
{
    assert_reads_as("f.time <= 3ms * p^-1 + 8ns / p * n", "f.time <= 3ms / p + 8ns * n / p");
    assert_reads_as("f.time <= 1ms / p * log2(p) / sqrt(q)", "f.time <= 1ms * log2(p) / p / sqrt(q)");
    assert_reads_as("f.time is O(p^-2)", "f.time is O(1/p^2)");
    assert_reads_as("f.time is O(MIN(n,m) * n * min(n, m))", "f.time is O(min(n, m)^2 * n)");
    assert_reads_as("f.time <= 2min * min * 2^min(a, b)", "f.time <= 120s * min * 2^min(a, b)");
    assert_reads_as("f.blocks <= 2^3 * 2^n * 3^n + sqrt(4^n)", "f.blocks <= 8 * 6^n + 1 * 2^n");
    assert_refused("f.blocks <= 1^n", "t:1:13: expected a base above 1");
    assert_refused("f.blocks <= 1 / 2^n", "t:1:17: expected a base above 1");
    assert_refused("f.blocks <= n^m", "t:1:15: expected a number");
    assert_refused("f.blocks <= min(n, 5)", "t:1:20: expected a feature");
    assert_refused("f.blocks <= min(a, b, c)", "t:1:21: expected ')'");
}

static void test_old_features_named_like_minima(void)
{
    assert_reads_as("f.blocks <= 2 * min(a)", "f.blocks <= 2 * \"min(a)\"");
    assert_reads_as("f.blocks\n  seen min(a, b) in 1..9\n  2 * min(a, b) exactly",
                    "f.blocks\n  seen \"min(a, b)\" in 1..9\n  2 * \"min(a, b)\" exactly");
}

static double any_number(GRand *random)
{
    return g_rand_double_range(random, -1, 1) * pow(10, g_rand_int_range(random, -9, 20));
}

/* A law with @name in every place that takes one, and numbers that need all their digits. */
static PlLaw *law_around(const char *name, GRand *random)
{
    PlDescriptor metric = pl_guess_metric(name, "ns");
    PlLaw *law = pl_law_new(name, name, &metric);
    law->location = g_strdup(name);
    g_ptr_array_add(law->notes, g_strdup(name));
    pl_law_add_lookalike(law, name, name, FALSE);
    pl_seen_add_label(law->seen, name, name);
    PlCase *branch = pl_law_add_case(law);
    pl_seen_add_range(branch->seen, name, -fabs(any_number(random)), fabs(any_number(random)));
    pl_condition_add_label(pl_case_add_condition(branch, name, PL_OP_IN), name);
    pl_condition_add_label(pl_case_add_condition(branch, name, PL_OP_EQ), name);
    PlComponent *component = pl_case_add_component(branch, 1);
    component->formula.intercept = any_number(random);
    const double powers[] = { -2, -0.5, 0, 0.5, 1, 1.585 };
    for (size_t i = 0; i < G_N_ELEMENTS(powers); i++)
        pl_term_add_factor(pl_formula_add_term(&component->formula, any_number(random)), name, powers[i], 1);
    pl_term_add_min(pl_formula_add_term(&component->formula, any_number(random)), name, name, 1, 1);
    pl_term_add_exponential(pl_formula_add_term(&component->formula, any_number(random)), name, 1.62);
    component->spread = pl_spread_of_width(g_rand_double(random), FALSE);
    component->spread.quantiles[PL_SPREAD_LEVELS - 1] += g_rand_double(random);
    pl_component_add_tie(component, name, any_number(random))->rival.intercept = any_number(random);
    return law;
}

static void test_names_round_trip(void)
{
    g_auto(GStrv) names = g_strsplit(
        "store::Index::rebuild|operator<|operator<=|operator\"\" _km|f(int, char const*)|std::sort<int*>|"
        "(anonymous "
        "namespace)::f|foo.part|main::{lambda()#1}::operator()|*n|len(this.items)|::settings.window|"
        "((PyLongObject *)aa).ob_base.ob_size|a.b <= 3|rows read|größe|12|1e3|log2|sqrt(x)|when|and|in|s|inf|"
        "min|min(a, b)|version 1|# no comment| padded |a\\b|two\nlines|\xff\xfe|a:|a±b||(n + 1)|\xef\xbb\xbf",
        "|", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (char **name = names; *name; name++) {
        g_autoptr(PlContract) written = pl_contract_new(PL_CONTRACT_LAW, law_around(*name, random));
        g_autofree char *text = pl_contract_text(written);
        g_autoptr(PlLawFile) file = parse(text);
        const PlLaw *read = ((const PlContract *)file->contracts->pdata[0])->law;
        json_auto_t *before = pl_law_json(written->law);
        json_auto_t *after = pl_law_json(read);
        g_assert_cmpstr(read->function, ==, *name);
        g_assert_true(json_equal(before, after));
    }
}

static void test_plain_names_stay_bare(void)
{
    const char *line = "(anonymous namespace)::f<int*>(char const*).part.time <= "
                       "1ns * ((PyLongObject *)aa).ob_base.ob_size * *n * ::settings.window";
    assert_reads_as(line, line);
}

static void test_as_people_type(void)
{
    const char *law = "f.time\n  1.5µs + 3ns * n ±5%";
    assert_reads_as("\xef\xbb\xbf"
                    "f.time\r\n\r\n\t1.5US + 3NS * n +-5%  # fine\r\n",
                    law);
    assert_reads_as("    f.TIME:\n      1.5 μs + n*3ns +/- 5 %", law);
    assert_reads_as("f.time = 3ns * (500 + n) ±5%", law);
    assert_reads_as("f.time = 1s", "f.time\n  1s ±10%");
    assert_reads_as("f.alloc ≤ 1KiB + 8b*(n + 1)^2/2", "f.alloc <= 1.028kB + 4B * n^2 + 4B * n + 4B * n");
    assert_reads_as("f.time median <= 2min", "f.time p50 <= 120s");
    assert_reads_as("f.alloc <= 0", "f.alloc <= 0B");
    assert_reads_as("f.time is o(n log n)", "f.time is O(n*log2(n))");
    assert_reads_as("f.time is O(2*n² + 7) when k > 1", "f.time is O(n^2) when k > 1");
}

static void test_errors_name_the_place(void)
{
    assert_refused("f.time <= 100",
                   "t:1:11: expected a time, in ns, us, ms or s\n    f.time <= 100\n              ^");
    assert_refused("\nµ.alloc <= 3ms", "t:2:12: expected a size");
    assert_refused("f.time <= 3nss", "t:1:12: expected a unit");
    assert_refused("f.time <= 1,5ms", "t:1:12: expected a number without commas");
    assert_refused("f.time <= 3ns *", "t:1:16: expected a number or a feature, found the end of the line");
    assert_refused("f.time <= 3ns * log(n)", "t:1:17: expected log2");
    assert_refused("f.time <= 1ns / 0", "t:1:11: expected a term with a finite value");
    assert_refused("f.time < 3ns", "t:1:8: expected '<='");
    assert_refused("f.time p150 <= 3ns", "t:1:8: expected a percentile");
    assert_refused("f <= 3ns", "t:1:1: expected FUNCTION.METRIC");
    assert_refused("f.time\n", "t:1:1: expected a formula for this law");
    assert_refused("f.time\n when n >= 3: 1ns", "t:2:9: expected <=, >");
    assert_refused("f.time\n when n > 3:\n  60% 1ns\n  30% 2ns", "t:2:2: expected probabilities that add up");
    assert_refused("f.time = 1ns\nf.time = 2ns", "t:2:1: expected one law");
    assert_refused("version 4", "t:1:9: expected version 1 to 3");
    assert_refused("f.time\n  yardstick 9B\n  1ns", "t:2:13: expected a time");
    assert_refused("f.time = 1ns \xb1"
                   "5%",
                   "t:1:14: expected text in UTF-8");
}

static void test_limits(void)
{
    g_autofree char *brackets = g_strnfill(100000, '(');
    g_autofree char *deep = g_strconcat("f.time <= ", brackets, NULL);
    assert_refused(deep, "t:1:27: expected brackets at most 16 deep");
    assert_refused("f.blocks <= (a + b)^16", "t:1:18: expected at most 32 terms");
    assert_refused("f.blocks <= a*b*c*d", "t:1:19: expected at most 3 features");
    g_autofree char *huge = g_strnfill(PL_LAW_FILE_MAX_BYTES + 1, ' ');
    assert_refused(huge, "t: a law file may hold at most 16 MiB");
}

static void test_rewriting_keeps_what_people_wrote(void)
{
    g_autoptr(PlLawFile) old = parse("# Ours.\nversion 1\n"
                                     "# Hot.\nf.time\n  seen 9 calls\n  # Too slow.\n  5ns ±1%\n"
                                     "stale.time\n  seen 9 calls\n  5ns ±1%\n"
                                     "f.alloc <= 8B*(n+1)  # the header\ng.time = 2us\n# The end.\n");
    g_autoptr(PlLawFile) fresh = parse("h.time = 1ns exactly\nf.time = 7ns ±2%");
    g_autofree char *text = pl_law_file_text(fresh->contracts, NULL, old);
    g_assert_cmpstr(
        text, ==,
        "# Ours.\nversion 1\n\n# Hot.\n# Too slow.\nf.time\n  7ns ±2%\n\n"
        "f.alloc <= 8B*(n+1)  # the header\n\ng.time = 2us\n\nh.time\n  1ns exactly\n\n# The end.\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/law-file/version-1", test_version_1);
    g_test_add_func("/law-file/version-2", test_version_2);
    g_test_add_func("/law-file/version-3", test_version_3);
    g_test_add_func("/law-file/version-3-totals", test_version_3_totals);
    g_test_add_func("/law-file/divisors-minima-and-exponentials", test_divisors_minima_and_exponentials);
    g_test_add_func("/law-file/old-features-named-like-minima", test_old_features_named_like_minima);
    g_test_add_func("/law-file/names-round-trip", test_names_round_trip);
    g_test_add_func("/law-file/plain-names-stay-bare", test_plain_names_stay_bare);
    g_test_add_func("/law-file/as-people-type", test_as_people_type);
    g_test_add_func("/law-file/errors-name-the-place", test_errors_name_the_place);
    g_test_add_func("/law-file/limits", test_limits);
    g_test_add_func("/law-file/rewriting-keeps-what-people-wrote", test_rewriting_keeps_what_people_wrote);
    return g_test_run();
}
