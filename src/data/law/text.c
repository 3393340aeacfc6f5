#include "data/law/text.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Numbers outside these powers of ten are written with an exponent. */
enum { LEAST_PLAIN_EXPONENT = -6, GREATEST_PLAIN_EXPONENT = 14 };
/* Whole numbers below this have at most DBL_DIG digits. */
static const double SHORT_WHOLE = 1e15;

/* A number as its digits d0.d1d2... times 10^exponent. */
typedef struct {
    gboolean negative;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    int exponent;
} Decimal;

static void write_scientific(char text[G_ASCII_DTOSTR_BUF_SIZE], double value, int digits)
{
    g_snprintf(text, G_ASCII_DTOSTR_BUF_SIZE, "%.*e", CLAMP(digits, 1, DBL_DECIMAL_DIG) - 1, value);
}

double pl_round_digits(double value, int digits)
{
    if (digits == PL_ALL_DIGITS || !isfinite(value))
        return value;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    write_scientific(text, value, digits);
    return g_ascii_strtod(text, NULL);
}

static Decimal to_decimal(double value, int digits)
{
    /* Up to DBL_DIG digits always read back, and a shorter form is that one without its closing zeros. */
    int needed = digits == PL_ALL_DIGITS ? DBL_DIG : digits;
    gboolean is_short = value == trunc(value) && fabs(value) < SHORT_WHOLE;
    while (digits == PL_ALL_DIGITS && !is_short && needed < DBL_DECIMAL_DIG &&
           pl_round_digits(value, needed) != value)
        needed++;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    write_scientific(text, fabs(value), needed);
    Decimal decimal = { .negative = value < 0 };
    const char *in = text;
    char *out = decimal.digits;
    for (; *in != 'e'; in++) {
        if (g_ascii_isdigit(*in))
            *out++ = *in;
    }
    while (--out > decimal.digits && *out == '0')
        *out = '\0';
    decimal.exponent = (int)strtol(in + 1, NULL, 10);
    return decimal;
}

static char *decimal_text(Decimal decimal, const char *suffix)
{
    GString *text = g_string_new(decimal.negative ? "-" : "");
    int count = (int)strlen(decimal.digits), exponent = decimal.digits[0] == '0' ? 0 : decimal.exponent;
    if (exponent < LEAST_PLAIN_EXPONENT || exponent > GREATEST_PLAIN_EXPONENT) {
        g_string_append_printf(text, "%c%s%se%+d", decimal.digits[0], count > 1 ? "." : "",
                               decimal.digits + 1, exponent);
    } else {
        for (int i = MIN(exponent, 0); i < MAX(count, exponent + 1); i++) {
            if (i == exponent + 1)
                g_string_append_c(text, '.');
            g_string_append_c(text, i >= 0 && i < count ? decimal.digits[i] : '0');
        }
    }
    return g_string_free(g_string_append(text, suffix), FALSE);
}

char *pl_number_text(double value, int digits)
{
    return pl_quantity_text(value, "", digits);
}

char *pl_quantity_text(double value, const char *unit, int digits)
{
    static const char *const scales[][4] = { { "ns", "µs", "ms", "s" }, { "B", "kB", "MB", "GB" } };
    if (!isfinite(value))
        return g_strdup(isnan(value) ? "?" : value < 0 ? "-inf" : "inf");
    Decimal decimal = to_decimal(value, digits);
    for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
        if (!g_str_equal(unit, scales[i][0]))
            continue;
        int step = CLAMP(decimal.exponent / 3, 0, (int)G_N_ELEMENTS(scales[i]) - 1);
        decimal.exponent -= 3 * step;
        return decimal_text(decimal, scales[i][step]);
    }
    return decimal_text(decimal, unit);
}

char *pl_total_text(double value, const char *unit, int digits)
{
    static const char *const multiples[] = { "", "k", "M", "G", "T" };
    if (*unit || !isfinite(value) || fabs(value) < pow(10, digits))
        return pl_quantity_text(value, unit, digits);
    Decimal decimal = to_decimal(value, digits);
    int step = MIN(decimal.exponent / 3, (int)G_N_ELEMENTS(multiples) - 1);
    decimal.exponent -= 3 * step;
    return decimal_text(decimal, multiples[step]);
}

char *pl_percent_text(double share, int digits)
{
    if (!isfinite(share))
        return g_strdup("?");
    Decimal decimal = to_decimal(share, digits);
    decimal.exponent += 2;
    return decimal_text(decimal, "%");
}

static char *input_spelt(const PlFactor *factor, PlQuoting spell)
{
    if (!factor->other)
        return spell(factor->feature);
    g_autofree char *feature = spell(factor->feature);
    g_autofree char *other = spell(factor->other);
    return g_strdup_printf("min(%s, %s)", feature, other);
}

char *pl_input_text(const PlFactor *factor)
{
    return input_spelt(factor, g_strdup);
}

static void append_power(GString *text, const char *x, double power)
{
    if (power == 0.5) {
        g_string_append_printf(text, "sqrt(%s)", x);
        return;
    }
    g_string_append(text, x);
    if (power != 1)
        pl_put(text, "^", pl_number_text(power, PL_ALL_DIGITS));
}

/* All of @factor but a negative power. */
static void append_multiplier(GString *text, const PlFactor *factor, const char *x)
{
    if (factor->base) {
        pl_put(text, "", pl_number_text(factor->base, PL_ALL_DIGITS));
        g_string_append_printf(text, "^%s", x);
    }
    if (factor->power > 0)
        append_power(text, x, factor->power);
    if (factor->log)
        g_string_append_printf(text, "%slog2(%s)", factor->power > 0 ? "*" : "", x);
    if (factor->log > 1)
        g_string_append_printf(text, "^%d", factor->log);
}

/* What follows a coefficient, with the divisors last: " * n / p". */
static char *factors_spelt(const PlTerm *term, PlQuoting spell)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GString) divisors = g_string_new(NULL);
    for (const PlFactor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
        g_autofree char *x = input_spelt(factor, spell);
        if (factor->power >= 0 || factor->log)
            append_multiplier(g_string_append(text, " * "), factor, x);
        if (factor->power < 0)
            append_power(g_string_append(divisors, " / "), x, -factor->power);
    }
    return g_string_free(g_string_append(text, divisors->str), FALSE);
}

char *pl_shape_spelt(const PlTerm *term, PlQuoting spell)
{
    g_autofree char *factors = factors_spelt(term, spell);
    return g_strconcat(g_str_has_prefix(factors, " / ") ? "1/" : "", *factors ? factors + strlen(" * ") : "",
                       NULL);
}

char *pl_formula_spelt(const PlFormula *formula, const char *unit, PlQuoting spell)
{
    GString *text = g_string_new(NULL);
    if (formula->intercept != 0 || !formula->terms->len)
        pl_put(text, "", pl_quantity_text(formula->intercept, unit, PL_ALL_DIGITS));
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        double coefficient = text->len ? fabs(term->coefficient) : term->coefficient;
        if (text->len)
            g_string_append(text, term->coefficient < 0 ? " - " : " + ");
        pl_put(text, "", pl_quantity_text(coefficient, unit, PL_ALL_DIGITS));
        pl_put(text, "", factors_spelt(term, spell));
    }
    return g_string_free(text, FALSE);
}

char *pl_spread_text(const PlSpread *spread, const char *unit)
{
    if (spread->width == 0 && spread->quantiles[0] == 0 && spread->quantiles[PL_SPREAD_LEVELS - 1] == 0)
        return g_strdup("exactly");
    g_autofree char *width = spread->absolute ? pl_quantity_text(spread->width, unit, PL_ALL_DIGITS)
                                              : pl_percent_text(spread->width, PL_ALL_DIGITS);
    return g_strconcat("±", width, NULL);
}

char *pl_conditions_spelt(const GArray *when, PlQuoting spell)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < when->len; i++) {
        const PlCondition *condition = &g_array_index(when, PlCondition, i);
        const char *opening = condition->op == PL_OP_IN ? " (" : " ";
        pl_put(text, i ? " and " : "", spell(condition->feature));
        g_string_append_printf(text, " %s", pl_op_name(condition->op));
        for (guint j = 0; j < condition->values->len; j++) {
            const PlFeatureValue *value = &g_array_index(condition->values, PlFeatureValue, j);
            pl_put(text, j ? ", " : opening,
                   value->label ? spell(value->label) : pl_number_text(value->number, PL_ALL_DIGITS));
        }
        if (condition->op == PL_OP_IN)
            g_string_append_c(text, ')');
    }
    return g_string_free(text, FALSE);
}

char *pl_seen_spelt(const PlSeen *seen, PlQuoting spell)
{
    GString *text = g_string_new(NULL);
    pl_put(text, "", spell(seen->feature));
    if (seen->labels) {
        for (guint i = 0; i < seen->labels->len; i++)
            pl_put(text, i ? ", " : " in (", spell(seen->labels->pdata[i]));
        g_string_append_c(text, ')');
    } else {
        pl_put(text, " in ", pl_number_text(seen->low, PL_ALL_DIGITS));
        pl_put(text, "..", pl_number_text(seen->high, PL_ALL_DIGITS));
    }
    return g_string_free(text, FALSE);
}

char *pl_shape_text(const PlTerm *term)
{
    return pl_shape_spelt(term, g_strdup);
}

char *pl_formula_text(const PlFormula *formula, const char *unit)
{
    return pl_formula_spelt(formula, unit, g_strdup);
}

char *pl_conditions_text(const GArray *when)
{
    return pl_conditions_spelt(when, g_strdup);
}

char *pl_seen_text(const PlSeen *seen)
{
    return pl_seen_spelt(seen, g_strdup);
}

char *pl_tie_text(const PlTie *tie, const char *unit)
{
    g_autofree char *rival = pl_formula_text(&tie->rival, unit);
    g_autofree char *size = pl_number_text(tie->settled_at, PL_ALL_DIGITS);
    return g_strdup_printf("%s fits about as well; calls with %s near %s would settle it", rival,
                           tie->feature, size);
}

char *pl_lookalike_text(const PlLookalike *lookalike)
{
    return g_strdup_printf(
        lookalike->identical
            ? "%s equals %s in every call; calls in which they differ would tell them apart"
            : "%s explains as much as %s; calls that vary one but not the other would settle it",
        lookalike->rival, lookalike->feature);
}

GStrv pl_case_lines(const PlLaw *law, guint index)
{
    const PlCase *branch = law->cases->pdata[index];
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autoptr(GString) line = g_string_new(NULL);
    if (branch->when->len || law->cases->len > 1) {
        pl_put(line, branch->when->len ? "when " : "otherwise", pl_conditions_text(branch->when));
        g_string_append_c(line, ':');
        g_strv_builder_add(lines, line->str);
    }
    const char *indent = line->len ? "  " : "";
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        gboolean mixed = branch->components->len > 1;
        g_string_assign(line, indent);
        if (mixed)
            pl_put(line, "", pl_percent_text(component->probability, PL_ALL_DIGITS));
        pl_put(line, mixed ? "  " : "", pl_formula_text(&component->formula, law->unit));
        pl_put(line, " ", pl_spread_text(&component->spread, law->unit));
        g_strv_builder_add(lines, line->str);
    }
    return g_strv_builder_end(lines);
}

GStrv pl_law_lines(const PlLaw *law)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (guint i = 0; i < law->cases->len; i++) {
        g_auto(GStrv) own = pl_case_lines(law, i);
        g_strv_builder_addv(lines, (const char **)own);
    }
    return g_strv_builder_end(lines);
}
