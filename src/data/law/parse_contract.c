/* One contract: its first line, and the cases and formulas indented below it. */
#include "data/law/parse_parts.h"
#include "data/profile/guess.h"

#include <math.h>

static const double UNSTATED_SPREAD = 0.1;
/* Probabilities typed as three times 33% should do. */
static const double PROBABILITY_SLACK = 0.0101;

static gboolean read_value(PlScanner *scanner, PlCondition *condition)
{
    if (pl_scan_at_number(scanner) || condition->op == PL_OP_LE || condition->op == PL_OP_GT) {
        double number = 0;
        if (!pl_scan_number(scanner, &number))
            return FALSE;
        pl_condition_add_number(condition, number);
        return TRUE;
    }
    g_autofree char *label = pl_scan_name(scanner, "a number or a label");
    if (label)
        pl_condition_add_label(condition, label);
    return label != NULL;
}

static gboolean read_condition(PlScanner *scanner, PlCase *branch)
{
    if (branch->when->len == PL_LAW_FILE_MAX_FEATURES)
        return pl_scan_fail(scanner, scanner->at, "expected at most %d conditions", PL_LAW_FILE_MAX_FEATURES);
    g_autofree char *feature = pl_scan_name(scanner, "a feature");
    if (!feature)
        return FALSE;
    PlOp op = PL_OP_LE;
    gboolean unsupported = g_str_has_prefix(pl_scan_peek(scanner), ">=");
    while (op <= PL_OP_PRESENT &&
           (unsupported || !(op < PL_OP_IN ? pl_scan_symbol(scanner, pl_op_name(op))
                                           : pl_scan_keyword(scanner, pl_op_name(op)))))
        op++;
    if (op > PL_OP_PRESENT)
        return pl_scan_expected(scanner, "<=, >, ==, !=, 'in', 'missing' or 'present'");
    PlCondition *condition = pl_case_add_condition(branch, feature, op);
    if (op != PL_OP_IN)
        return op > PL_OP_IN || read_value(scanner, condition);
    if (!pl_scan_require(scanner, "("))
        return FALSE;
    do {
        if (!read_value(scanner, condition))
            return FALSE;
    } while (pl_scan_symbol(scanner, ","));
    return pl_scan_require(scanner, ")");
}

static gboolean read_conditions(PlScanner *scanner, PlCase *branch)
{
    do {
        if (!read_condition(scanner, branch))
            return FALSE;
    } while (pl_scan_keyword(scanner, "and"));
    return TRUE;
}

static gboolean read_spread(PlParser *parser, PlSpread *spread)
{
    PlScanner *scanner = &parser->scanner;
    double width = UNSTATED_SPREAD;
    gboolean absolute = FALSE;
    if (pl_scan_keyword(scanner, "exactly")) {
        width = 0;
    } else if (pl_scan_symbol(scanner, "±") || pl_scan_symbol(scanner, "+-") ||
               pl_scan_symbol(scanner, "+/-")) {
        const char *place = pl_scan_peek(scanner);
        absolute = !pl_scan_at_percent(scanner);
        if (!(absolute ? pl_parse_cost(parser, &width) : pl_scan_percent(scanner, &width)))
            return FALSE;
        if (width < 0 || !isfinite(pl_spread_of_width(width, absolute).quantiles[PL_SPREAD_LEVELS - 1]))
            return pl_scan_fail(scanner, place, "expected a spread such as ±5%%");
    } else if (!pl_scan_at_end(scanner)) {
        return pl_scan_expected(scanner, "'+', '*', a spread such as ±5%, or 'exactly'");
    }
    *spread = pl_spread_of_width(width, absolute);
    return TRUE;
}

static gboolean finish_case(PlParser *parser)
{
    const PlCase *branch = parser->branch;
    if (!branch)
        return TRUE;
    PlScanner *start = &parser->case_start;
    if (!branch->components->len)
        return pl_scan_fail(start, start->at, "expected a formula for this case");
    double sum = 0;
    for (guint i = 0; i < branch->components->len; i++)
        sum += ((const PlComponent *)branch->components->pdata[i])->probability;
    return fabs(sum - 1) <= PROBABILITY_SLACK ||
           pl_scan_fail(start, start->at, "expected probabilities that add up to 100%%, found %.4g%%",
                        100 * sum);
}

static gboolean start_case(PlParser *parser, const char *place)
{
    PlLaw *law = parser->contract->law;
    if (parser->implicit_case)
        return pl_scan_fail(&parser->scanner, place,
                            "expected no case after a formula that always holds; put that last, under "
                            "'otherwise:'");
    if (!finish_case(parser))
        return FALSE;
    if (law->cases->len == PL_LAW_FILE_MAX_CASES)
        return pl_scan_fail(&parser->scanner, place, "expected at most %d cases", PL_LAW_FILE_MAX_CASES);
    parser->branch = pl_law_add_case(law);
    parser->component = NULL;
    parser->case_start = parser->scanner;
    parser->case_start.at = place;
    return TRUE;
}

static gboolean read_component(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    const char *place = pl_scan_peek(scanner);
    if (!parser->branch) {
        if (!start_case(parser, place))
            return FALSE;
        parser->implicit_case = TRUE;
    }
    if (parser->branch->components->len == PL_MAX_COMPONENTS)
        return pl_scan_fail(scanner, place, "expected at most %d formulas in a case", PL_MAX_COMPONENTS);
    double probability = 1;
    if (pl_scan_at_percent(scanner) && !pl_scan_percent(scanner, &probability))
        return FALSE;
    if (probability < 0 || probability > 1)
        return pl_scan_fail(scanner, place, "expected a probability from 0%% to 100%%");
    parser->component = pl_case_add_component(parser->branch, probability);
    return pl_parse_formula(parser, &parser->component->formula) &&
           read_spread(parser, &parser->component->spread);
}

gboolean pl_parse_indented_line(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    const char *place = pl_scan_peek(scanner);
    if (parser->totals)
        return pl_parse_totals_line(parser);
    if (parser->contract->kind != PL_CONTRACT_LAW)
        return pl_scan_fail(scanner, place, "expected no indented line: a budget or a shape takes one line");
    gboolean conditional = pl_scan_keyword(scanner, "when");
    if (conditional || pl_scan_keyword(scanner, "otherwise")) {
        if (!start_case(parser, place) || (conditional && !read_conditions(scanner, parser->branch)))
            return FALSE;
        if (!pl_scan_symbol(scanner, ":"))
            return pl_scan_expected(scanner, conditional ? "'and' or ':'" : "':'");
        return pl_scan_at_end(scanner) || read_component(parser);
    }
    gboolean found = FALSE;
    return pl_parse_evidence(parser, &found) && (found || read_component(parser));
}

/* The rest of a budget or a shape, from its formula on. */
static gboolean read_bound(PlParser *parser, PlContractKind kind)
{
    PlScanner *scanner = &parser->scanner;
    parser->contract->kind = kind;
    PlCase *branch = pl_law_add_case(parser->contract->law);
    if (!pl_parse_formula(parser, &pl_case_add_component(branch, 1)->formula) ||
        (kind == PL_CONTRACT_SHAPE && !pl_scan_require(scanner, ")")))
        return FALSE;
    if (pl_scan_keyword(scanner, "when"))
        return read_conditions(scanner, branch);
    return pl_scan_at_end(scanner) || pl_scan_expected(scanner, "'+', '*', 'when' or the end of the line");
}

static gboolean read_claim(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    if (pl_scan_symbol(scanner, "=") || pl_scan_symbol(scanner, ":") || pl_scan_at_end(scanner))
        return pl_scan_at_end(scanner) || read_component(parser);
    if (pl_scan_keyword(scanner, "is")) {
        if (!pl_scan_symbol(scanner, "O("))
            return pl_scan_expected(scanner, "a shape such as O(n*log2(n))");
        return read_bound(parser, PL_CONTRACT_SHAPE);
    }
    const char *place = scanner->at;
    double *level = &parser->contract->level;
    if (pl_scan_keyword(scanner, "median"))
        *level = 0.5;
    else if (g_ascii_isdigit(place[1]) && pl_scan_symbol(scanner, "p") && !pl_scan_percentile(scanner, level))
        return FALSE;
    if (*level <= 0 || *level > 1)
        return pl_scan_fail(scanner, place, "expected a percentile above p0 and up to p100");
    if (!pl_scan_symbol(scanner, "<=") && !pl_scan_symbol(scanner, "≤"))
        return pl_scan_expected(scanner,
                                scanner->at == place ? "'<=', 'p99 <=', 'is O(...)' or '='" : "'<='");
    return read_bound(parser, PL_CONTRACT_BUDGET);
}

gboolean pl_parse_first_line(PlParser *parser)
{
    g_autofree char *function = NULL;
    g_autofree char *name = NULL;
    parser->case_start = parser->scanner;
    if (!pl_scan_subject(&parser->scanner, &function, &name))
        return FALSE;
    const PlKnownMetric *metric = pl_known_metric(name);
    parser->unit_known = metric != NULL;
    PlLaw *law = pl_law_new(function, metric ? metric->name : name,
                            &(PlDescriptor){ .unit = metric ? metric->unit : "" });
    parser->contract = pl_contract_new(PL_CONTRACT_LAW, law);
    parser->contract->line = parser->scanner.line_number;
    if (!pl_scan_keyword(&parser->scanner, "totals"))
        return read_claim(parser);
    PlDescriptor descriptor = pl_guess_metric(law->metric, law->unit);
    parser->totals = pl_totals_new(function, law->metric, &descriptor);
    parser->totals->line = parser->contract->line;
    return TRUE;
}

/* A lone case has seen all that its law has. */
static void inherit_evidence(PlCase *branch, const PlLaw *law)
{
    branch->calls = law->calls;
    branch->share = law->calls ? 1 : NAN;
    for (guint i = 0; i < law->seen->len; i++) {
        const PlSeen *seen = &g_array_index(law->seen, PlSeen, i);
        if (!seen->labels)
            pl_seen_add_range(branch->seen, seen->feature, seen->low, seen->high);
        for (guint j = 0; seen->labels && j < seen->labels->len; j++)
            pl_seen_add_label(branch->seen, seen->feature, seen->labels->pdata[j]);
    }
}

gboolean pl_parse_finish_contract(PlParser *parser)
{
    PlLaw *law = parser->contract->law;
    /* A file gives only the metric's name and unit, and any line may have settled the unit. */
    law->descriptor = pl_guess_metric(law->metric, law->unit);
    if (!law->cases->len)
        return pl_scan_fail(&parser->case_start, parser->case_start.at,
                            "expected a formula for this law, on an indented line below it");
    if (parser->implicit_case)
        inherit_evidence(parser->branch, law);
    return finish_case(parser);
}
