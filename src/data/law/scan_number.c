/* Numbers, percentages and quantities with units. */
#include "data/law/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GREATEST_EXPONENT = 9999, PERCENT_EXPONENT = -2 };

/* Decimal prefixes move the decimal point before the number is converted, so that 2.1ms is exactly 2.1e6ns.
 */
static const struct {
    const char *name, *base;
    int exponent;
    double factor;
} units[] = {
    { "ns", "ns", 0, 1 },      { "us", "ns", 3, 1 },      { "μs", "ns", 3, 1 },      { "ms", "ns", 6, 1 },
    { "s", "ns", 9, 1 },       { "sec", "ns", 9, 1 },     { "min", "ns", 9, 60 },    { "b", "B", 0, 1 },
    { "bytes", "B", 0, 1 },    { "kb", "B", 3, 1 },       { "mb", "B", 6, 1 },       { "gb", "B", 9, 1 },
    { "kib", "B", 0, 0x1p10 }, { "mib", "B", 0, 0x1p20 }, { "gib", "B", 0, 0x1p30 },
};

/* A number as typed: its digits, with their sign and point, and its power of ten. */
typedef struct {
    const char *start, *digits_end, *end;
    long exponent;
} Numeral;

static const char *digits_end(const char *text)
{
    return text + strspn(text, "0123456789");
}

static const char *after_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static gboolean find_numeral(const char *start, Numeral *numeral)
{
    const char *first = after_sign(start), *end = digits_end(first);
    if (end[0] == '.' && g_ascii_isdigit(end[1]))
        end = digits_end(end + 1);
    *numeral = (Numeral){ start, end, end, 0 };
    if (end == first)
        return FALSE;
    if (g_ascii_tolower(*end) == 'e' && g_ascii_isdigit(*after_sign(end + 1))) {
        long exponent = strtol(end + 1, NULL, 10);
        numeral->exponent = CLAMP(exponent, -GREATEST_EXPONENT, GREATEST_EXPONENT);
        numeral->end = digits_end(after_sign(end + 1));
    }
    return TRUE;
}

static gboolean take_numeral(PlScanner *scanner, Numeral *numeral, const char *what)
{
    if (!find_numeral(pl_scan_peek(scanner), numeral))
        return pl_scan_expected(scanner, what);
    scanner->at = numeral->end;
    return TRUE;
}

static gboolean convert(PlScanner *scanner, Numeral numeral, int exponent, double factor, double *value)
{
    g_autofree char *text = g_strdup_printf("%.*se%ld", (int)(numeral.digits_end - numeral.start),
                                            numeral.start, numeral.exponent + exponent);
    *value = factor * g_ascii_strtod(text, NULL);
    return isfinite(*value) || pl_scan_fail(scanner, numeral.start, "expected a number below 1e308");
}

gboolean pl_scan_at_number(PlScanner *scanner)
{
    Numeral numeral;
    return find_numeral(pl_scan_peek(scanner), &numeral);
}

gboolean pl_scan_at_percent(PlScanner *scanner)
{
    Numeral numeral;
    return find_numeral(pl_scan_peek(scanner), &numeral) && numeral.end[strspn(numeral.end, " ")] == '%';
}

gboolean pl_scan_number(PlScanner *scanner, double *value)
{
    Numeral numeral;
    return take_numeral(scanner, &numeral, "a number") && convert(scanner, numeral, 0, 1, value);
}

gboolean pl_scan_percentile(PlScanner *scanner, double *share)
{
    Numeral numeral;
    return take_numeral(scanner, &numeral, "a percentage") &&
           convert(scanner, numeral, PERCENT_EXPONENT, 1, share);
}

gboolean pl_scan_percent(PlScanner *scanner, double *share)
{
    return pl_scan_percentile(scanner, share) && pl_scan_require(scanner, "%");
}

gboolean pl_scan_quantity(PlScanner *scanner, double *value, const char **unit)
{
    Numeral numeral;
    if (!take_numeral(scanner, &numeral, "a number"))
        return FALSE;
    if (numeral.end[0] == ',' && g_ascii_isdigit(numeral.end[1]))
        return pl_scan_fail(scanner, numeral.end, "expected a number without commas, as in 1500 or 1.5");
    const char *start = pl_scan_peek(scanner), *end = pl_word_end(start);
    g_autofree char *word = g_utf8_casefold(start, end - start); /* Also turns the micro sign into mu. */
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_equal(word, units[i].name)) {
            scanner->at = end;
            *unit = units[i].base;
            return convert(scanner, numeral, units[i].exponent, units[i].factor, value);
        }
    }
    if (start == numeral.end && end != start)
        return pl_scan_expected(scanner, "a unit (ns, us, ms, s, B, kB, MB, GB, KiB, MiB, GiB) or '*'");
    *unit = "";
    return convert(scanner, numeral, 0, 1, value);
}
