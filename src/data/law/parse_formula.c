/* Formulas may be typed with brackets and factors in any order. They are multiplied out as they are read. */
#include "data/law/parse_parts.h"

#include <math.h>
#include <string.h>

enum { GREATEST_POWER = 16 };

typedef struct {
    PlTerm term;       /* Borrows its feature names from FormulaReader.names. */
    const char *unit;  /* Of its coefficient. */
    const char *place; /* Where it starts in the line. */
} Product;

typedef struct {
    guint count;
    Product products[PL_LAW_FILE_MAX_TERMS];
} Sum;

typedef struct {
    PlScanner *scanner;
    gboolean shape;
    const GArray *seen; /* The law's, so far. */
    GPtrArray *names;
    int depth;
} FormulaReader;

static gboolean read_sum(FormulaReader *reader, Sum *sum);

/* Fails at @place unless @unit is the law's. Zero needs no unit. */
static gboolean check_unit(PlParser *parser, const char *place, double value, const char *unit)
{
    PlLaw *law = parser->contract->law;
    if (value == 0 && !*unit)
        return TRUE;
    if (!parser->unit_known) {
        law->unit = unit;
        parser->unit_known = TRUE;
    }
    if (g_str_equal(unit, law->unit))
        return TRUE;
    const char *wanted = g_str_equal(law->unit, "ns")  ? "a time, in ns, us, ms or s"
                         : g_str_equal(law->unit, "B") ? "a size, in B, kB, MB, GB, KiB, MiB or GiB"
                                                       : "a number with no unit";
    return pl_scan_fail(&parser->scanner, place, "expected %s", wanted);
}

gboolean pl_parse_cost(PlParser *parser, double *value)
{
    const char *place = pl_scan_peek(&parser->scanner), *unit = "";
    return pl_scan_quantity(&parser->scanner, value, &unit) && check_unit(parser, place, *value, unit);
}

static gboolean add_product(FormulaReader *reader, Sum *sum, Product product)
{
    if (sum->count == PL_LAW_FILE_MAX_TERMS)
        return pl_scan_fail(reader->scanner, product.place, "expected at most %d terms in a formula",
                            PL_LAW_FILE_MAX_TERMS);
    sum->products[sum->count++] = product;
    return TRUE;
}

/* Whether the product of two factors is one factor. */
static gboolean can_merge(const PlFactor *a, const PlFactor *b)
{
    return g_str_equal(a->feature, b->feature) && g_strcmp0(a->other, b->other) == 0 && !a->base == !b->base;
}

static gboolean check_base(FormulaReader *reader, double base, const char *place)
{
    return (base > 1 && isfinite(base)) ||
           pl_scan_fail(reader->scanner, place, "expected a base above 1 and below 1e308, as in 2^n");
}

static gboolean multiply_products(FormulaReader *reader, Product *left, const Product *right)
{
    if (*left->unit && *right->unit)
        return pl_scan_fail(reader->scanner, right->place, "expected only one unit in a term");
    left->unit = *left->unit ? left->unit : right->unit;
    PlTerm *term = &left->term;
    term->coefficient *= right->term.coefficient;
    for (guint i = 0; i < right->term.factor_count; i++) {
        const PlFactor *factor = &right->term.factors[i];
        guint slot = 0;
        while (slot < term->factor_count && !can_merge(&term->factors[slot], factor))
            slot++;
        if (slot == PL_MAX_FACTORS)
            return pl_scan_fail(reader->scanner, right->place, "expected at most %d features in a term",
                                PL_MAX_FACTORS);
        if (slot == term->factor_count) {
            term->factors[term->factor_count++] = *factor;
            continue;
        }
        term->factors[slot].base *= factor->base;
        if (factor->base && !check_base(reader, term->factors[slot].base, right->place))
            return FALSE;
        term->factors[slot].power += factor->power;
        term->factors[slot].log += factor->log;
        if (fabs(term->factors[slot].power) > GREATEST_POWER || term->factors[slot].log > GREATEST_POWER)
            return pl_scan_fail(reader->scanner, right->place, "expected powers of at most %d",
                                GREATEST_POWER);
    }
    return TRUE;
}

static gboolean multiply(FormulaReader *reader, Sum *left, const Sum *right)
{
    Sum result = { 0 };
    for (guint i = 0; i < left->count; i++) {
        for (guint j = 0; j < right->count; j++) {
            Product product = left->products[i];
            if (!multiply_products(reader, &product, &right->products[j]) ||
                !add_product(reader, &result, product))
                return FALSE;
        }
    }
    *left = result;
    return TRUE;
}

static gboolean raise_to(FormulaReader *reader, Sum *sum, double power, const char *place)
{
    if (fabs(power) > GREATEST_POWER)
        return pl_scan_fail(reader->scanner, place, "expected powers of at most %d", GREATEST_POWER);
    if (power >= 1 && power == trunc(power)) {
        Sum base = *sum;
        for (int i = 1; i < (int)power; i++) {
            if (!multiply(reader, sum, &base))
                return FALSE;
        }
        return TRUE;
    }
    PlTerm *term = &sum->products[0].term;
    gboolean simple = sum->count == 1 && !*sum->products[0].unit;
    for (guint i = 0; i < term->factor_count; i++) {
        if (term->factors[i].base) {
            term->factors[i].base = pow(term->factors[i].base, power);
            if (!check_base(reader, term->factors[i].base, place))
                return FALSE;
            continue;
        }
        term->factors[i].power *= power;
        simple &= !term->factors[i].log && fabs(term->factors[i].power) <= GREATEST_POWER;
    }
    term->coefficient = pow(term->coefficient, power);
    return simple || pl_scan_fail(reader->scanner, place,
                                  "expected a feature or a plain number: sums, logs and units take only "
                                  "whole powers, and cannot divide");
}

static gboolean read_name(FormulaReader *reader, const char *what, char **name)
{
    *name = pl_scan_name(reader->scanner, what);
    if (*name)
        g_ptr_array_add(reader->names, *name);
    return *name != NULL;
}

/* Before version 3, a feature named like "min(a, b)" stood without quotes. Its law has seen it. */
static gboolean take_min(FormulaReader *reader)
{
    PlScanner ahead = *reader->scanner;
    const char *start = pl_scan_peek(&ahead);
    if (!pl_scan_symbol(&ahead, "min("))
        return FALSE;
    g_autofree char *name = g_strndup(start, pl_bare_name_length(start));
    if (!g_str_equal(name, "min") && (!strchr(name, ',') || pl_seen_find(reader->seen, name)))
        return FALSE;
    *reader->scanner = ahead;
    return TRUE;
}

/* Reads the x of @factor, a feature or the lesser of two, and adds the factor to @product. */
static gboolean read_input(FormulaReader *reader, Product *product, PlFactor factor)
{
    PlScanner *scanner = reader->scanner;
    gboolean is_min = take_min(reader);
    if (!read_name(reader, is_min || factor.log ? "a feature" : "a number or a feature", &factor.feature))
        return FALSE;
    if (is_min && !(pl_scan_require(scanner, ",") && read_name(reader, "a feature", &factor.other) &&
                    pl_scan_require(scanner, ")")))
        return FALSE;
    product->term.factors[product->term.factor_count++] = factor;
    return TRUE;
}

static gboolean take_other_log(PlScanner *scanner)
{
    return pl_scan_keyword(scanner, "log") || pl_scan_keyword(scanner, "ln") ||
           pl_scan_keyword(scanner, "lg") || pl_scan_keyword(scanner, "log10");
}

static gboolean read_brackets(FormulaReader *reader, Sum *sum)
{
    if (++reader->depth > PL_LAW_FILE_MAX_NESTING)
        return pl_scan_fail(reader->scanner, reader->scanner->at, "expected brackets at most %d deep",
                            PL_LAW_FILE_MAX_NESTING);
    if (!pl_scan_require(reader->scanner, "(") || !read_sum(reader, sum))
        return FALSE;
    reader->depth--;
    return pl_scan_require(reader->scanner, ")");
}

static gboolean read_atom(FormulaReader *reader, Sum *sum)
{
    PlScanner *scanner = reader->scanner;
    const char *place = pl_scan_peek(scanner);
    Product *product = &sum->products[0];
    *product = (Product){ .term.coefficient = 1, .unit = "", .place = place };
    sum->count = 1;
    if (pl_scan_at_number(scanner))
        return pl_scan_quantity(scanner, &product->term.coefficient, &product->unit);
    if (*place == '(' && !pl_bare_name_length(place))
        return read_brackets(reader, sum);
    if (pl_scan_keyword(scanner, "sqrt"))
        return read_brackets(reader, sum) && raise_to(reader, sum, 0.5, place);
    gboolean other_log = take_other_log(scanner);
    if (other_log && !reader->shape)
        return pl_scan_fail(scanner, place, "expected log2, the only logarithm in a formula");
    if (!other_log && !pl_scan_keyword(scanner, "log2"))
        return read_input(reader, product, (PlFactor){ .power = 1 });
    gboolean bracketed = pl_scan_symbol(scanner, "(");
    return read_input(reader, product, (PlFactor){ .log = 1 }) &&
           (!bracketed || pl_scan_require(scanner, ")"));
}

/* Reads the n of 2^n, where @product is the 2. */
static gboolean read_exponent(FormulaReader *reader, Product *product)
{
    double base = product->term.coefficient;
    product->term.coefficient = 1;
    return check_base(reader, base, product->place) &&
           read_input(reader, product, (PlFactor){ .base = base });
}

static gboolean read_power(FormulaReader *reader, Sum *sum)
{
    PlScanner *scanner = reader->scanner;
    const char *place = pl_scan_peek(scanner);
    if (!read_atom(reader, sum))
        return FALSE;
    double power = pl_scan_symbol(scanner, "²") ? 2 : pl_scan_symbol(scanner, "³") ? 3 : 1;
    if (power == 1 && pl_scan_symbol(scanner, "^")) {
        Product *first = &sum->products[0];
        if (sum->count == 1 && !first->term.factor_count && !*first->unit && !pl_scan_at_number(scanner))
            return read_exponent(reader, first);
        if (!pl_scan_number(scanner, &power))
            return FALSE;
    }
    return raise_to(reader, sum, power, place);
}

static gboolean read_product(FormulaReader *reader, Sum *sum)
{
    PlScanner *scanner = reader->scanner;
    if (!read_power(reader, sum))
        return FALSE;
    for (;;) {
        PlScanner ahead = *scanner;
        gboolean implied = take_other_log(&ahead) || pl_scan_keyword(&ahead, "log2"); /* As in "n log n". */
        gboolean divides = pl_scan_symbol(scanner, "/");
        if (!implied && !divides && !pl_scan_symbol(scanner, "*") && !pl_scan_symbol(scanner, "×"))
            return TRUE;
        const char *place = pl_scan_peek(scanner);
        Sum right;
        if (!read_power(reader, &right) || (divides && !raise_to(reader, &right, -1, place)) ||
            !multiply(reader, sum, &right))
            return FALSE;
    }
}

/* 1 or -1 for the sign that comes next; 0 if none does, or if it starts a spread. */
static int take_sign(PlScanner *scanner)
{
    if (g_str_has_prefix(pl_scan_peek(scanner), "+-") || g_str_has_prefix(scanner->at, "+/-"))
        return 0;
    return pl_scan_symbol(scanner, "+") ? 1 : -pl_scan_symbol(scanner, "-");
}

static gboolean read_sum(FormulaReader *reader, Sum *sum)
{
    sum->count = 0;
    for (int sign = take_sign(reader->scanner) < 0 ? -1 : 1; sign; sign = take_sign(reader->scanner)) {
        Sum part;
        if (!read_product(reader, &part))
            return FALSE;
        for (guint i = 0; i < part.count; i++) {
            part.products[i].term.coefficient *= sign;
            if (!add_product(reader, sum, part.products[i]))
                return FALSE;
        }
    }
    return TRUE;
}

static void add_to_formula(PlFormula *formula, const PlTerm *source, double coefficient)
{
    PlTerm *term = NULL;
    for (guint i = 0; i < source->factor_count; i++) {
        const PlFactor *factor = &source->factors[i];
        if (factor->power == 0 && factor->log == 0 && !factor->base)
            continue;
        term = term ? term : pl_formula_add_term(formula, coefficient);
        pl_term_add_copy(term, factor);
    }
    if (!term)
        formula->intercept += coefficient;
}

gboolean pl_parse_formula(PlParser *parser, PlFormula *formula)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FormulaReader reader = { &parser->scanner, parser->contract->kind == PL_CONTRACT_SHAPE,
                             parser->contract->law->seen, names, 0 };
    Sum sum;
    if (!read_sum(&reader, &sum))
        return FALSE;
    for (guint i = 0; i < sum.count; i++) {
        const Product *product = &sum.products[i];
        double coefficient = reader.shape ? 1 : product->term.coefficient;
        if (!reader.shape && !check_unit(parser, product->place, coefficient, product->unit))
            return FALSE;
        add_to_formula(formula, &product->term, coefficient);
        if (!isfinite(coefficient) || !isfinite(formula->intercept))
            return pl_scan_fail(&parser->scanner, product->place, "expected a term with a finite value");
    }
    if (reader.shape)
        formula->intercept = 0;
    return TRUE;
}
