/* The lines that say what a law rests on. Inference writes them, and people may leave them all out. */
#include "data/law/parse_parts.h"

#include <math.h>

#define GREATEST_COUNT 0x1p63
enum { GREATEST_SENSITIVITY = 2 };

/* Evidence can be unbounded or unknown, which a formula cannot. */
static gboolean take_special(PlScanner *scanner, double *value)
{
    if (pl_scan_symbol(scanner, "?"))
        *value = NAN;
    else if (pl_scan_symbol(scanner, "inf"))
        *value = INFINITY;
    else if (pl_scan_symbol(scanner, "-inf"))
        *value = -INFINITY;
    else
        return FALSE;
    return TRUE;
}

static gboolean read_figure(PlScanner *scanner, double *value)
{
    return take_special(scanner, value) || pl_scan_number(scanner, value);
}

static gboolean read_range(PlScanner *scanner, double *low, double *high)
{
    const char *place = pl_scan_peek(scanner);
    if (!read_figure(scanner, low) || !pl_scan_require(scanner, "..") || !read_figure(scanner, high))
        return FALSE;
    return !(*low > *high) || pl_scan_fail(scanner, place, "expected the lower end of the range first");
}

static gboolean read_count(PlScanner *scanner, guint64 *count)
{
    const char *place = pl_scan_peek(scanner);
    double value = 0;
    if (!pl_scan_number(scanner, &value))
        return FALSE;
    if (value < 0 || value >= GREATEST_COUNT || value != trunc(value))
        return pl_scan_fail(scanner, place, "expected a whole number of calls");
    *count = (guint64)value;
    return TRUE;
}

/* "4812 calls" or "4812 of 50000 calls" */
static gboolean read_calls(PlParser *parser, PlCase *branch)
{
    PlScanner *scanner = &parser->scanner;
    PlLaw *law = parser->contract->law;
    if (!read_count(scanner, branch ? &branch->calls : &law->calls))
        return FALSE;
    if (!branch) {
        law->total_calls = law->calls;
        if (pl_scan_keyword(scanner, "of") && !read_count(scanner, &law->total_calls))
            return FALSE;
    }
    return pl_scan_keyword(scanner, "calls") || pl_scan_keyword(scanner, "call") ||
           pl_scan_expected(scanner, "'calls'");
}

/* "n in 16..100000" or "mode in (SCAN, JOIN)" */
static gboolean read_values(PlScanner *scanner, GArray *seen)
{
    const char *place = pl_scan_peek(scanner);
    g_autofree char *feature = pl_scan_name(scanner, "a feature or a number of calls");
    if (!feature || !pl_scan_require(scanner, "in"))
        return FALSE;
    if (pl_seen_find(seen, feature))
        return pl_scan_fail(scanner, place, "expected each feature only once after 'seen'");
    if (seen->len == PL_LAW_FILE_MAX_FEATURES)
        return pl_scan_fail(scanner, place, "expected at most %d features", PL_LAW_FILE_MAX_FEATURES);
    if (!pl_scan_symbol(scanner, "(")) {
        double low = 0, high = 0;
        if (!read_range(scanner, &low, &high))
            return FALSE;
        pl_seen_add_range(seen, feature, low, high);
        return TRUE;
    }
    do {
        g_autofree char *label = pl_scan_name(scanner, "a label");
        if (!label)
            return FALSE;
        pl_seen_add_label(seen, feature, label);
    } while (pl_scan_symbol(scanner, ","));
    return pl_scan_require(scanner, ")");
}

static gboolean read_seen(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    PlCase *branch = parser->implicit_case ? NULL : parser->branch;
    gboolean good = TRUE;
    do {
        if (branch && pl_scan_at_percent(scanner))
            good = pl_scan_percent(scanner, &branch->share) && pl_scan_require(scanner, "of") &&
                   pl_scan_require(scanner, "all");
        else if (pl_scan_at_number(scanner))
            good = read_calls(parser, branch);
        else
            good = read_values(scanner, branch ? branch->seen : parser->contract->law->seen);
    } while (good && pl_scan_symbol(scanner, ","));
    return good;
}

static gboolean read_fit(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    PlLaw *law = parser->contract->law;
    do {
        double *figure = pl_scan_keyword(scanner, "error")       ? &law->heldout_error
                         : pl_scan_keyword(scanner, "explained") ? &law->explained
                         : pl_scan_keyword(scanner, "drift")     ? &law->drift
                         : pl_scan_keyword(scanner, "swing")     ? &parser->contract->swing
                                                                 : NULL;
        if (!figure)
            return pl_scan_expected(scanner, "'error', 'explained', 'drift' or 'swing'");
        if (!pl_scan_percent(scanner, figure))
            return FALSE;
    } while (pl_scan_symbol(scanner, ","));
    return TRUE;
}

/* "118ns, sensitivity 0.9" */
static gboolean read_reference_loop(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    PlLaw *law = parser->contract->law;
    const char *place = pl_scan_peek(scanner), *unit = "";
    if (!pl_scan_quantity(scanner, &law->reference_loop, &unit))
        return FALSE;
    if (!g_str_equal(unit, "ns") || law->reference_loop <= 0)
        return pl_scan_fail(scanner, place, "expected a time above zero, such as 118ns");
    if (!pl_scan_symbol(scanner, ","))
        return TRUE;
    place = pl_scan_peek(scanner);
    return pl_scan_require(scanner, "sensitivity") && pl_scan_number(scanner, &law->sensitivity) &&
           ((law->sensitivity >= 0 && law->sensitivity <= GREATEST_SENSITIVITY) ||
            pl_scan_fail(scanner, place, "expected a sensitivity from 0 to %d", GREATEST_SENSITIVITY));
}

static gboolean read_unit(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    PlLaw *law = parser->contract->law;
    if (parser->branch)
        return pl_scan_fail(scanner, scanner->at, "expected the unit above the law's formulas");
    const char *unit = pl_scan_keyword(scanner, "ns")     ? "ns"
                       : pl_scan_keyword(scanner, "B")    ? "B"
                       : pl_scan_keyword(scanner, "none") ? ""
                                                          : NULL;
    if (!unit)
        return pl_scan_expected(scanner, "'ns', 'B' or 'none'");
    law->unit = unit;
    parser->unit_known = TRUE;
    return TRUE;
}

static gboolean read_source(PlParser *parser)
{
    PlLaw *law = parser->contract->law;
    g_free(law->location);
    law->location = pl_scan_text(&parser->scanner);
    return law->location != NULL;
}

static gboolean read_note(PlParser *parser)
{
    char *note = pl_scan_text(&parser->scanner);
    if (note)
        g_ptr_array_add(parser->contract->law->notes, note);
    return note != NULL;
}

static gboolean read_untestable(PlParser *parser)
{
    return parser->contract->is_untestable = TRUE;
}

static gboolean read_lookalike(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    g_autofree char *rival = pl_scan_name(scanner, "a feature");
    if (!rival)
        return FALSE;
    gboolean identical = pl_scan_keyword(scanner, "equals");
    if (!identical && !pl_scan_keyword(scanner, "tracks"))
        return pl_scan_expected(scanner, "'equals' or 'tracks'");
    g_autofree char *feature = pl_scan_name(scanner, "a feature");
    if (feature)
        pl_law_add_lookalike(parser->contract->law, feature, rival, identical);
    return feature != NULL;
}

static gboolean read_quantiles(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    PlSpread *spread = &parser->component->spread;
    spread->absolute = !pl_scan_at_percent(scanner);
    for (int i = 0; i < PL_SPREAD_LEVELS; i++) {
        const char *place = pl_scan_peek(scanner);
        double *deviation = &spread->quantiles[i];
        if (!(spread->absolute ? pl_parse_cost(parser, deviation) : pl_scan_percent(scanner, deviation)))
            return FALSE;
        if ((i && *deviation < deviation[-1]) || (i < PL_SPREAD_LEVELS / 2 ? *deviation > 0 : *deviation < 0))
            return pl_scan_fail(scanner, place, "expected rising deviations, three on each side of zero");
    }
    return TRUE;
}

static gboolean read_interval_end(PlParser *parser, double *value)
{
    return take_special(&parser->scanner, value) || pl_parse_cost(parser, value);
}

/* One for the constant, then one for each term. */
static gboolean read_intervals(PlParser *parser)
{
    PlFormula *formula = &parser->component->formula;
    for (guint i = 0; i <= formula->terms->len; i++) {
        PlInterval *interval =
            i ? &g_array_index(formula->terms, PlTerm, i - 1).interval : &formula->intercept_interval;
        if ((i && !pl_scan_require(&parser->scanner, ",")) || !read_interval_end(parser, &interval->low) ||
            !pl_scan_require(&parser->scanner, "..") || !read_interval_end(parser, &interval->high))
            return FALSE;
    }
    return TRUE;
}

/* "until n near 1e6: FORMULA" */
static gboolean read_rival(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    if (!pl_scan_require(scanner, "until"))
        return FALSE;
    g_autofree char *feature = pl_scan_name(scanner, "a feature");
    double settled_at = 0;
    return feature && pl_scan_require(scanner, "near") && read_figure(scanner, &settled_at) &&
           pl_scan_require(scanner, ":") &&
           pl_parse_formula(parser, &pl_component_add_tie(parser->component, feature, settled_at)->rival);
}

/* "n in 16..40 +12%, 41..90 +5%", or "+12%" for all inputs */
static gboolean read_offsets(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    gboolean everywhere = pl_scan_at_percent(scanner);
    g_autofree char *feature = everywhere ? NULL : pl_scan_name(scanner, "a feature or a percentage");
    if (!everywhere && (!feature || !pl_scan_require(scanner, "in")))
        return FALSE;
    do {
        double low = NAN, high = NAN, deviation = 0;
        if (feature && !read_range(scanner, &low, &high))
            return FALSE;
        const char *place = pl_scan_peek(scanner);
        if (!pl_scan_percent(scanner, &deviation))
            return FALSE;
        if (deviation <= -1)
            return pl_scan_fail(scanner, place, "expected an offset above -100%%");
        pl_contract_add_offset(parser->contract, parser->contract->law->cases->len - 1, feature, low, high,
                               deviation);
    } while (pl_scan_symbol(scanner, ","));
    return TRUE;
}

gboolean pl_parse_evidence(PlParser *parser, gboolean *found)
{
    static const struct {
        const char *keyword;
        gboolean (*read)(PlParser *parser);
        gboolean follows_formula;
    } lines[] = {
        { "seen", read_seen, FALSE },
        { "fit", read_fit, FALSE },
        { "unit", read_unit, FALSE },
        { "source", read_source, FALSE },
        { "note", read_note, FALSE },
        { "lookalike", read_lookalike, FALSE },
        { "quantiles", read_quantiles, TRUE },
        { "intervals", read_intervals, TRUE },
        { "rival", read_rival, TRUE },
        { "offsets", read_offsets, TRUE },
        { "yardstick", read_reference_loop, FALSE },
        { "untestable", read_untestable, FALSE },
    };
    const char *place = pl_scan_peek(&parser->scanner);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        *found = pl_scan_keyword(&parser->scanner, lines[i].keyword);
        if (*found && lines[i].follows_formula && !parser->component)
            return pl_scan_fail(&parser->scanner, place, "expected a formula above '%s'", lines[i].keyword);
        if (*found)
            return lines[i].read(parser);
    }
    return TRUE;
}
