#include "present/terminal/diff.h"

#include "base/text.h"
#include "data/law/file_text.h"
#include "data/law/text.h"
#include "present/shared/excess_words.h"
#include "present/shared/verdict_words.h"

#include <math.h>

enum { INPUT_DIGITS = 3, INDENT = 4, GUTTER = 3, MOST_CHANGES = 20 };
/* A part whose ratios all lie within this factor has one ratio. */
static const double EVEN_RATIOS = 1.1;

static char *end_words(const PlLaw *law, const char *feature, double ratio, double at)
{
    g_autofree char *change = pl_ratio_words(ratio, law);
    g_autofree char *value = pl_number_text(at, at == trunc(at) ? PL_ALL_DIGITS : INPUT_DIGITS);
    return feature ? g_strdup_printf("%s at %s = %s", change, feature, value) : g_steal_pointer(&change);
}

char *pl_diff_part_words(const PlLawDiff *diff, const PlDiffPart *part)
{
    const PlLaw *law = diff->new->law;
    if (part->greatest < EVEN_RATIOS * part->least)
        return pl_ratio_words(part->ratio, law);
    g_autofree char *least = end_words(law, part->feature, part->least, part->least_at);
    g_autofree char *greatest = end_words(law, part->feature, part->greatest, part->greatest_at);
    gboolean falls = part->greatest_at < part->least_at;
    return g_strdup_printf("from %s to %s", falls ? greatest : least, falls ? least : greatest);
}

char *pl_crossing_words(const PlCrossing *crossing)
{
    g_autofree char *at = pl_number_text(crossing->at, INPUT_DIGITS);
    return g_strdup_printf("the %s version overtakes the %s above %s = %s%s",
                           crossing->new_wins_above ? "new" : "old", crossing->new_wins_above ? "old" : "new",
                           crossing->feature, at,
                           crossing->outside ? ", if both laws hold outside the ranges seen" : "");
}

static int width_of(GStrv lines)
{
    glong width = 0;
    for (; *lines; lines++)
        width = MAX(width, g_utf8_strlen(*lines, -1));
    return (int)width;
}

static void put_stacked(GString *text, const char *label, GStrv lines)
{
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "%*s%-5s%s\n", INDENT, "", line == lines ? label : "", *line);
}

/* @left is the width of the old column, or 0 to put one law above the other. */
static void put_beside(GString *text, GStrv old, GStrv new, int left)
{
    if (!left) {
        put_stacked(text, "old", old);
        put_stacked(text, "new", new);
        return;
    }
    for (; *old || *new; old += *old != NULL, new += *new != NULL) {
        const char *own = *old ? *old : "";
        g_string_append_printf(text, "%*s%s%*s |%s%s\n", INDENT, "", own, left - (int)g_utf8_strlen(own, -1),
                               "", *new ? " " : "", *new ? *new : "");
    }
}

static void put_line(GString *text, char *words)
{
    g_string_append_printf(text, "%*s-> %s\n", INDENT, "", words);
    g_free(words);
}

static void put_cause(GString *text, const PlLawDiff *diff)
{
    if (diff->repeated) {
        g_autofree char *now = pl_number_text(diff->repeats, INPUT_DIGITS),
                        *before = pl_number_text(diff->old_repeats, INPUT_DIGITS);
        put_line(text, g_strdup_printf("the cause is in %s, which calls %s %s times, against %s",
                                       diff->cause->name, diff->repeated->callee->name, now, before));
    } else if (diff->cause && !g_str_equal(diff->cause->name, diff->new->law->function)) {
        put_line(text, g_strdup_printf("the cause is in %s", diff->cause->name));
    }
}

static void put_parts(GString *text, const PlLawDiff *diff, int width)
{
    const PlLaw *old = diff->old->law, *new = diff->new->law;
    g_auto(GStrv) old_lines = pl_law_lines(old);
    g_auto(GStrv) new_lines = pl_law_lines(new);
    int left = MAX(width_of(old_lines), (int)sizeof "old");
    left = INDENT + left + GUTTER + width_of(new_lines) <= width ? left : 0;
    if (left)
        put_beside(text, (char *[]){ "old", NULL }, (char *[]){ "new", NULL }, left);
    if (!diff->parts->len) {
        put_beside(text, old_lines, new_lines, left);
        put_line(text,
                 g_strdup("no input is known that both laws cover; compare profiles in place of law files"));
    }
    for (guint i = 0; i < diff->parts->len; i++) {
        const PlDiffPart *part = &g_array_index(diff->parts, PlDiffPart, i);
        g_auto(GStrv) old_case = pl_case_lines(old, (guint)part->old_case);
        g_auto(GStrv) new_case = pl_case_lines(new, (guint)part->new_case);
        put_beside(text, old_case, new_case, left);
        put_line(text, pl_diff_part_words(diff, part));
        for (guint j = 0; j < diff->crossings->len; j++) {
            if (g_array_index(diff->crossings, PlCrossing, j).part == i)
                put_line(text, pl_crossing_words(&g_array_index(diff->crossings, PlCrossing, j)));
        }
    }
    put_cause(text, diff);
    if (!isnan(diff->core_ratio))
        put_line(text,
                 g_strdup_printf("the core itself ran %.1f times %s, which may be the cause",
                                 fmax(diff->core_ratio, 1 / diff->core_ratio), pl_change_name(diff->change)));
    if (diff->outside)
        put_line(text, g_strdup("the two have seen no inputs in common, so this rests on extrapolation"));
}

static void put_totals(GString *text, const PlComparison *comparison)
{
    const PlTotals *totals = comparison->new;
    g_string_append_printf(text, "%s.%s: ", pl_totals_root(totals)->name, totals->metric);
    if (comparison->other_input)
        g_string_append(text, "the inputs differ, so each function is held to its old law");
    else
        pl_put(text, "", pl_expectation_words(pl_excess_at(comparison, 0)->total, totals->descriptor.unit));
    pl_put(text, "\n", pl_comparison_lines(comparison, "  ", MOST_CHANGES));
    g_string_append_c(text, '\n');
}

char *pl_diff_text(const GPtrArray *diffs, const GPtrArray *comparisons, int width)
{
    GString *text = g_string_new(NULL);
    guint counts[PL_CHANGE_COUNT] = { 0 }, minor = 0;
    for (guint i = 0; i < comparisons->len; i++)
        if (((const PlComparison *)comparisons->pdata[i])->new->is_whole)
            put_totals(text, comparisons->pdata[i]);
    for (guint i = 0; i < diffs->len; i++) {
        const PlLawDiff *diff = diffs->pdata[i];
        minor += diff->is_minor;
        if (diff->is_minor)
            continue;
        const PlContract *either = diff->new ? diff->new : diff->old;
        g_autofree char *title = pl_contract_title(either);
        g_string_append_printf(text, "%-8s %s", pl_change_name(diff->change), title);
        if (!isnan(diff->ratio)) {
            g_autofree char *change = pl_ratio_words(diff->ratio, either->law);
            g_autofree char *worst = pl_ratio_words(diff->greatest, either->law);
            gboolean uneven = diff->change <= PL_CHANGE_MIXED && diff->greatest > EVEN_RATIOS * diff->ratio;
            g_string_append_printf(text, "  (typically %s%s%s)", change, uneven ? ", at worst " : "",
                                   uneven ? worst : "");
        }
        if (diff->change != PL_CHANGE_SAME && !isnan(diff->excess)) {
            pl_put(text, "  ", pl_excess_words((PlExcess){ .value = diff->excess }, either->law->unit));
            g_string_append(text, " in all");
        }
        g_string_append_c(text, '\n');
        size_t brief = text->len;
        if (diff->old && diff->new && (diff->change != PL_CHANGE_SAME || diff->crossings->len)) {
            put_parts(text, diff, width);
        } else if (diff->change != PL_CHANGE_SAME && either->kind == PL_CONTRACT_LAW) {
            g_auto(GStrv) lines = pl_law_lines(either->law);
            put_stacked(text, diff->new ? "new" : "old", lines);
        }
        g_string_append(text, text->len > brief || i + 1 == diffs->len ? "\n" : "");
        counts[diff->change]++;
    }
    const char *separator = "";
    for (PlChange change = 0; change < PL_CHANGE_COUNT; change++) {
        if (counts[change])
            g_string_append_printf(text, "%s%u %s", separator, counts[change], pl_change_name(change));
        separator = counts[change] ? ", " : separator;
    }
    if (minor)
        g_string_append_printf(
            text,
            "%s%u laws of functions whose own cost did not clearly move by 1%% of the run; -f shows any",
            separator, minor);
    return pl_printable(g_string_free(g_string_append_c(text, '\n'), FALSE));
}
