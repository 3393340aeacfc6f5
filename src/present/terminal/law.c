#include "present/terminal/law.h"

#include "base/text.h"
#include "data/law/growth.h"
#include "data/law/text.h"
#include "present/terminal/plot.h"

#include <math.h>

enum { RANGE_DIGITS = 3, FIGURE_DIGITS = 2, LEAST_SPREAD_CALLS = 3, MOST_CAVEATS = 2 };
/* With a 95th percentile this far over the median, one ± figure would mislead. */
static const double LONG_TAIL = 0.5;

double pl_total_cost(const PlCalls *calls, const PlColumn *metric)
{
    if (calls->total_ns && metric->descriptor.quantity == PL_QUANTITY_WALL_TIME)
        return calls->total_ns;
    double cost = 0, weight = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        if (!(fabs(metric->values[row]) <= PL_LARGEST_VALUE))
            continue;
        cost += calls->weights[row] * metric->values[row];
        weight += calls->weights[row];
    }
    return weight > 0 ? cost * fmax(1, (double)calls->total_calls / weight) : 0;
}

static void append_title(GString *text, const PlLaw *law, const PlCalls *calls, PlTerminalStyle style)
{
    g_string_append(text, style.colour ? PL_BOLD : "");
    pl_put_printable(text, "", g_strdup_printf("%s.%s", law->function, law->metric));
    g_string_append(text, style.colour ? PL_PLAIN : "");
    g_string_append_printf(text, "  %s%" G_GUINT64_FORMAT " call%s",
                           calls && calls->calls_is_lower_bound ? ">=" : "", law->total_calls,
                           law->total_calls == 1 ? "" : "s");
    if (law->calls != law->total_calls)
        g_string_append_printf(text, " (%" G_GUINT64_FORMAT " stored)", law->calls);
    const PlColumn *metric = calls ? pl_column_find(calls->metrics, law->metric) : NULL;
    if (metric) {
        pl_put_printable(text, ", ", pl_total_text(pl_total_cost(calls, metric), law->unit, 3));
        g_string_append(text, " in all");
    }
    if (law->location)
        pl_put_printable(text, "  ", g_strdup(law->location));
}

static void append_growth(GString *text, const PlLaw *law)
{
    g_autoptr(GArray) growth = pl_law_growth(law);
    for (guint i = 0; i < growth->len; i++) {
        pl_put_printable(text, "  ", g_strdup(g_array_index(growth, PlGrowth, i).text));
        g_string_append_c(text, '\n');
    }
}

static void append_interval(GString *text, const char *unit, PlInterval interval, char *shape, guint *count)
{
    if (interval.low < interval.high) {
        g_string_append(text, (*count)++ ? ", " : "      95% intervals: ");
        pl_put_printable(text, "", pl_quantity_text(interval.low, unit, PL_ALL_DIGITS));
        pl_put_printable(text, "..", pl_quantity_text(interval.high, unit, PL_ALL_DIGITS));
        pl_put_printable(text, *shape ? " * " : "", g_strdup(shape));
    }
    g_free(shape);
}

static char *spread_text(const PlSpread *spread, const char *unit)
{
    if (spread->width == 0 && spread->quantiles[PL_SPREAD_LEVELS - 1] > spread->quantiles[0])
        return g_strdup("exactly, in most calls");
    g_autofree char *width = pl_spread_text(spread, unit);
    double low = spread->quantiles[1], high = spread->quantiles[PL_SPREAD_LEVELS - 2];
    if (spread->absolute || high <= LONG_TAIL)
        return g_steal_pointer(&width);
    g_autofree char *least = pl_number_text(1 + low, FIGURE_DIGITS);
    g_autofree char *most = pl_number_text(1 + high, FIGURE_DIGITS);
    return g_strdup_printf("%s (9 calls in 10 take %s to %s times that)",
                           spread->width < LONG_TAIL ? width : "roughly", least, most);
}

static void append_component(GString *text, const PlComponent *component, const char *unit, guint64 calls,
                             PlTerminalStyle style)
{
    const PlFormula *formula = &component->formula;
    g_string_append(text, style.colour ? PL_BOLD : "");
    pl_put_printable(text, "", pl_formula_text(formula, unit));
    g_string_append(text, style.colour ? PL_PLAIN " " : " ");
    pl_put_printable(text, "",
                     calls && calls < LEAST_SPREAD_CALLS ? g_strdup("(spread not known)")
                                                         : spread_text(&component->spread, unit));
    g_string_append_c(text, '\n');
    if (!style.intervals)
        return;
    guint count = 0;
    append_interval(text, unit, formula->intercept_interval, g_strdup(""), &count);
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        append_interval(text, unit, term->interval, pl_shape_text(term), &count);
    }
    g_string_append(text, count ? "\n" : "");
}

static void append_case(GString *text, const PlLaw *law, const PlCase *branch, PlTerminalStyle style)
{
    gboolean mixed = branch->components->len > 1, divided = law->cases->len > 1 || branch->when->len;
    if (divided) {
        g_string_append(text, branch->when->len ? "  when " : "  otherwise");
        pl_put_printable(text, "", pl_conditions_text(branch->when));
        pl_put_printable(text, ":  (", pl_percent_text(branch->share, FIGURE_DIGITS));
        g_string_append(text, " of calls)\n");
    }
    for (guint k = 0; k < branch->components->len; k++) {
        const PlComponent *component = branch->components->pdata[k];
        g_string_append(text, divided ? "    " : "  ");
        if (mixed)
            g_string_append_printf(text, "%2.0f%%  ", 100 * component->probability);
        append_component(text, component, law->unit, branch->calls, style);
    }
}

static void append_evidence(GString *text, const PlLaw *law)
{
    for (guint i = 0; i < law->seen->len; i++) {
        PlSeen seen = g_array_index(law->seen, PlSeen, i);
        seen.low = seen.low == trunc(seen.low) ? seen.low : pl_round_digits(seen.low, RANGE_DIGITS);
        seen.high = seen.high == trunc(seen.high) ? seen.high : pl_round_digits(seen.high, RANGE_DIGITS);
        pl_put_printable(text, i ? ", " : "  seen ", pl_seen_text(&seen));
    }
    g_string_append(text, law->seen->len ? "\n" : "");
    if (!(law->heldout_error > 0))
        return;
    g_string_append(text, "  ");
    if (law->seen->len) {
        pl_put_printable(text, "explains ",
                         pl_percent_text(fmin(law->explained, 0.999), law->explained > 0.99 ? 3 : 2));
        g_string_append(text, " of the variation; ");
    }
    pl_put_printable(text, "median error on held-out calls ",
                     pl_percent_text(law->heldout_error, FIGURE_DIGITS));
    g_string_append_c(text, '\n');
}

static void append_note(GString *text, char *sentence)
{
    pl_put_printable(text, "  note: ", sentence);
    g_string_append_c(text, '\n');
}

/* These two return how many notes there are, and append the first MOST_CAVEATS. */
static guint append_ties(GString *text, const PlLaw *law)
{
    guint count = 0;
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        g_autofree char *when = pl_conditions_text(branch->when);
        for (guint k = 0; k < branch->components->len; k++) {
            const GArray *ties = ((const PlComponent *)branch->components->pdata[k])->ties;
            if (!ties->len || count++ >= MOST_CAVEATS)
                continue;
            g_autofree char *tie = pl_tie_text(&g_array_index(ties, PlTie, 0), law->unit);
            append_note(text, *when ? g_strdup_printf("when %s, %s", when, tie) : g_strdup(tie));
        }
    }
    return count;
}

static guint append_lookalikes(GString *text, const PlLaw *law)
{
    const PlLookalike *pairs = (const PlLookalike *)law->lookalikes->data;
    guint count = 0;
    for (guint i = 0; i < law->lookalikes->len;) {
        /* Rivals of one feature share a sentence. */
        PlLookalike all = pairs[i];
        g_autoptr(GString) rivals = g_string_new(NULL);
        for (; i < law->lookalikes->len && g_str_equal(pairs[i].feature, all.feature); i++) {
            g_string_append_printf(rivals, "%s%s", rivals->len ? " or " : "", pairs[i].rival);
            all.identical &= pairs[i].identical;
        }
        all.rival = rivals->str;
        if (count++ < MOST_CAVEATS)
            append_note(text, pl_lookalike_text(&all));
    }
    return count;
}

static void append_caveats(GString *text, const PlLaw *law)
{
    guint ties = append_ties(text, law), lookalikes = append_lookalikes(text, law);
    if (ties > MOST_CAVEATS || lookalikes > MOST_CAVEATS)
        append_note(text, g_strdup("--json lists further rivals"));
    for (guint i = 0; i < law->notes->len; i++)
        append_note(text, g_strdup(law->notes->pdata[i]));
}

void pl_terminal_law(GString *text, const PlLaw *law, const PlCalls *calls, PlTerminalStyle style)
{
    append_title(text, law, calls, style);
    g_string_append_c(text, '\n');
    append_growth(text, law);
    for (guint i = 0; i < law->cases->len; i++)
        append_case(text, law, law->cases->pdata[i], style);
    append_evidence(text, law);
    append_caveats(text, law);
    if (calls && style.plot)
        pl_plot_law(text, law, calls, style.colour);
}

void pl_terminal_law_title(GString *text, const PlLaw *law, const PlCalls *calls, PlTerminalStyle style)
{
    append_title(text, law, calls, style);
    g_string_append(text, "  (no input explains it)\n");
}
