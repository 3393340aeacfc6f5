#include "present/shared/excess_words.h"

#include "base/text.h"
#include "data/law/text.h"

#include <math.h>

enum { DIGITS = 3, ROUGH_DIGITS = 2, ALL_COUNT_DIGITS = 12 };
/* A count, or the machine's speed, that moved by less is not worth a mention. */
static const double LEAST_CHANGE = 0.05;

char *pl_excess_words(PlExcess excess, const char *unit)
{
    GString *text = g_string_new(NULL);
    pl_put(text, excess.value < 0 ? "-" : "+", pl_total_text(fabs(excess.value), unit, DIGITS));
    if (excess.error > 0 && isfinite(excess.error))
        pl_put(text, " ±", pl_total_text(excess.error, unit, ROUGH_DIGITS));
    return g_string_free(text, FALSE);
}

char *pl_expectation_words(PlExcess excess, const char *unit)
{
    GString *text = g_string_new(NULL);
    pl_put(text, "", pl_total_text(excess.expected + excess.value, unit, DIGITS));
    pl_put(text, ", where ", pl_total_text(excess.expected, unit, DIGITS));
    pl_put(text, " was expected: ", pl_excess_words(excess, unit));
    return g_string_free(text, FALSE);
}

static void put_change(GString *text, const PlFunctionExcess *change, const char *unit)
{
    pl_put(text, "", pl_excess_words(change->own, unit));
    g_string_append_printf(text, " in %s", pl_excess_function(change)->name);
    if (!change->old || !change->new) {
        g_string_append(text, change->new ? ", which is new" : ", which is gone");
        return;
    }
    pl_put(text, ", from ", pl_total_text(change->own.expected, unit, DIGITS));
    if (!(fabs(change->more_calls - 1) > LEAST_CHANGE))
        return;
    pl_put(text, change->new->is_counted ? ", with " : ", with over ",
           pl_number_text(round(change->new->calls), ALL_COUNT_DIGITS));
    pl_put(text, " calls against ", pl_number_text(round(change->old->calls), ALL_COUNT_DIGITS));
}

char *pl_comparison_lines(const PlComparison *comparison, const char *indent, guint most)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) changes = pl_largest_changes(comparison);
    for (guint i = 0; i < MIN(changes->len, most); i++) {
        put_change(g_string_append(g_string_append(text, indent), "  "), changes->pdata[i],
                   comparison->new->descriptor.unit);
        g_string_append_c(text, '\n');
    }
    if (fabs(comparison->machine.speed - 1) > LEAST_CHANGE)
        g_string_append_printf(text,
                               "%snote: the usual function takes %.2f times as long as before, which is put "
                               "down to the machine\n",
                               indent, comparison->machine.speed);
    return g_string_free(text, FALSE);
}
