/* The lines under `[NAME].METRIC totals`. */
#include "data/law/parse_parts.h"

#include <math.h>

#define GREATEST_FIGURE 1e100

static gboolean check_figure(PlScanner *scanner, const char *place, double value, double least, double most)
{
    return (value >= least && value <= most) ||
           pl_scan_fail(scanner, place, "expected a figure from %.10g to %.10g", least, most);
}

static gboolean read_number(PlScanner *scanner, double *value, double least, double most)
{
    const char *place = pl_scan_peek(scanner);
    return pl_scan_number(scanner, value) && check_figure(scanner, place, *value, least, most);
}

static gboolean read_whole(PlScanner *scanner, guint32 *whole, guint32 least, guint32 most)
{
    double value = 0;
    if (!read_number(scanner, &value, least, most))
        return FALSE;
    *whole = (guint32)value;
    return TRUE;
}

static gboolean read_cost(PlParser *parser, double *value)
{
    const char *place = pl_scan_peek(&parser->scanner);
    return pl_parse_cost(parser, value) && check_figure(&parser->scanner, place, *value, 0, GREATEST_FIGURE);
}

static gboolean read_estimate(PlParser *parser, PlEstimate *estimate)
{
    return read_cost(parser, &estimate->value) &&
           (!pl_scan_symbol(&parser->scanner, "±") || read_cost(parser, &estimate->error));
}

static gboolean read_calls(PlScanner *scanner, double *calls, gboolean *is_counted)
{
    *is_counted = !pl_scan_keyword(scanner, "at");
    return (*is_counted || pl_scan_require(scanner, "least")) &&
           read_number(scanner, calls, 0, GREATEST_FIGURE);
}

static gboolean read_job_item(PlScanner *scanner, PlTotals *totals)
{
    const char *unit = NULL;
    if (pl_scan_keyword(scanner, "whole"))
        return totals->is_whole = TRUE;
    if (pl_scan_keyword(scanner, "disturbed"))
        return totals->is_disturbed = TRUE;
    if (pl_scan_keyword(scanner, "arguments"))
        return read_whole(scanner, &totals->arguments, 0, G_MAXUINT32);
    if (pl_scan_keyword(scanner, "commands"))
        return read_whole(scanner, &totals->commands, 1, G_MAXINT32);
    if (pl_scan_keyword(scanner, "recordings"))
        return read_whole(scanner, &totals->recordings, 1, G_MAXINT32);
    if (pl_scan_keyword(scanner, "waiting"))
        return pl_scan_percent(scanner, &totals->waiting) &&
               check_figure(scanner, scanner->at, totals->waiting, 0, 1);
    double *ns = pl_scan_keyword(scanner, "yardstick") ? &totals->reference_loop
                 : pl_scan_keyword(scanner, "dropped") ? &totals->dropped_ns
                                                       : NULL;
    if (ns)
        return pl_scan_quantity(scanner, ns, &unit) &&
               check_figure(scanner, scanner->at, *ns, G_MINFLOAT, GREATEST_FIGURE);
    return pl_scan_keyword(scanner, "partial") ||
           pl_scan_expected(scanner, "a fact of the job, such as 'whole'");
}

static gboolean read_input(PlScanner *scanner, PlTotals *totals)
{
    if (totals->inputs->len == PL_LAW_FILE_MAX_FEATURES)
        return pl_scan_fail(scanner, scanner->at, "expected at most %d inputs", PL_LAW_FILE_MAX_FEATURES);
    g_autofree char *feature = pl_scan_name(scanner, "a feature");
    PlJobInput *input = feature ? pl_totals_input(totals, feature) : NULL;
    if (!input || !pl_scan_number(scanner, &input->mean))
        return FALSE;
    input->low = input->high = input->mean;
    return !pl_scan_keyword(scanner, "in") ||
           (pl_scan_number(scanner, &input->low) && pl_scan_require(scanner, "..") &&
            pl_scan_number(scanner, &input->high));
}

static PlFunctionTotal *read_name(PlParser *parser)
{
    g_autofree char *name = pl_scan_name(&parser->scanner, "a function");
    return name ? pl_totals_function(parser->totals, name) : NULL;
}

static gboolean read_function_item(PlParser *parser, PlFunctionTotal *function)
{
    PlScanner *scanner = &parser->scanner;
    if (pl_scan_keyword(scanner, "own"))
        return read_estimate(parser, &function->own);
    if (pl_scan_keyword(scanner, "calls"))
        return read_calls(scanner, &function->calls, &function->is_counted);
    if (pl_scan_keyword(scanner, "power"))
        return pl_scan_number(scanner, &function->power);
    function->is_library = pl_scan_keyword(scanner, "library");
    return function->is_library || pl_scan_expected(scanner, "'own', 'calls', 'power' or 'library'");
}

static gboolean read_arc(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    if (!parser->function)
        return pl_scan_fail(scanner, scanner->at, "expected a 'function' line above this one");
    PlFunctionTotal *callee = read_name(parser);
    PlArcTotal *arc = callee ? pl_totals_arc(parser->totals, parser->function, callee) : NULL;
    gboolean is_counted = FALSE;
    return arc && read_estimate(parser, &arc->total) &&
           (!pl_scan_symbol(scanner, ",") ||
            (pl_scan_require(scanner, "calls") && read_calls(scanner, &arc->calls, &is_counted)));
}

gboolean pl_parse_totals_line(PlParser *parser)
{
    PlScanner *scanner = &parser->scanner;
    PlTotals *totals = parser->totals;
    if (pl_scan_keyword(scanner, "input"))
        return read_input(scanner, totals);
    if (pl_scan_keyword(scanner, "to"))
        return read_arc(parser);
    gboolean is_job = pl_scan_keyword(scanner, "job");
    if (!is_job && !pl_scan_keyword(scanner, "function"))
        return pl_scan_expected(scanner, "'job', 'input', 'function' or 'to'");
    gboolean is_good =
        is_job ? read_job_item(scanner, totals)
               : (parser->function = read_name(parser)) && read_estimate(parser, &parser->function->total);
    while (is_good && pl_scan_symbol(scanner, ","))
        is_good = is_job ? read_job_item(scanner, totals) : read_function_item(parser, parser->function);
    return is_good;
}
