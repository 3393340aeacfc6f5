#include "present/terminal/verdict.h"

#include "base/text.h"
#include "data/law/file_text.h"
#include "data/law/text.h"
#include "present/shared/excess_words.h"
#include "present/shared/verdict_words.h"
#include "present/terminal/explain.h"
#include "present/terminal/graph.h"

#include <math.h>
#include <string.h>

/* Sites cut off long comments, so the rest of a large check is only counted. */
enum { MOST_MARKDOWN_ROWS = 100, MOST_MARKDOWN_DETAILS = 20, LEAST_FENCE = 3, MOST_CHANGES = 6 };
#define STORING_ADVICE "To keep what has improved, store the laws again with `perflaw run --laws`."

static void put_law(GString *text, const char *indent, const char *label, const PlLaw *law)
{
    g_auto(GStrv) lines = pl_law_lines(law);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "%s%-5s%s\n", indent, line == lines ? label : "", *line);
}

static void put_cause(GString *text, const char *indent, const PlExplanation *cause)
{
    g_string_append_printf(text, "%spath: ", indent);
    for (guint i = 0; i < cause->path->len; i++) {
        const PlStep *step = &g_array_index(cause->path, PlStep, i);
        g_string_append_printf(text, "%s%s", i ? " > " : "", step->function);
        if (i + 1 == cause->path->len && (step->location || step->called_at))
            pl_graph_append_location(text, step->location ? step->location : step->called_at);
    }
    pl_put(g_string_append_c(text, '\n'), indent, pl_conclusion_text(cause));
    g_string_append_c(text, '\n');
    for (guint i = 0; i < cause->notes->len; i++)
        g_string_append_printf(text, "%s%s\n", indent, (const char *)cause->notes->pdata[i]);
}

static void put_excess(GString *text, const char *indent, const PlVerdict *verdict)
{
    if (!isnan(verdict->excess.value)) {
        pl_put(g_string_append(text, indent), "in all ",
               pl_expectation_words(verdict->excess, verdict->contract->law->unit));
        g_string_append_c(text, '\n');
    }
    if (verdict->comparison &&
        (!isnan(verdict->excess.value) || verdict->cause || !verdict->comparison->other_input))
        pl_put(text, "",
               pl_comparison_lines(verdict->comparison, indent,
                                   isnan(verdict->excess.value) && !verdict->cause ? 0
                                   : verdict->comparison->other_input              ? 1
                                                                                   : MOST_CHANGES));
    if (verdict->cause)
        put_cause(text, indent, verdict->cause);
}

/* The reasons with their examples and, after a change, the laws before and after. */
static char *details(const PlVerdict *verdict, const char *indent)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < verdict->reasons->len; i++) {
        const PlReason *reason = verdict->reasons->pdata[i];
        g_autofree char *words = pl_reason_words(verdict, reason);
        gboolean is_note = reason->effect >= PL_EFFECT_DOUBTFUL && verdict->status != PL_STATUS_UNTESTED;
        g_string_append_printf(text, "%s%s%s\n", indent, is_note ? "note: " : "", words);
        for (guint j = 0; j < reason->examples->len; j++) {
            g_autofree char *example =
                pl_example_words(verdict, &g_array_index(reason->examples, PlExample, j));
            g_string_append_printf(text, "%s  %s\n", indent, example);
        }
    }
    put_excess(text, indent, verdict);
    if (verdict->successor && verdict->contract->kind == PL_CONTRACT_LAW)
        put_law(text, indent, "was", verdict->contract->law);
    if (verdict->successor)
        put_law(text, indent, "now", verdict->successor);
    return pl_printable(g_string_free(text, FALSE));
}

/* "4812 calls, 2% slower" */
static char *calls_summary(const PlVerdict *verdict)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT " %s%s", verdict->tested_calls,
                    verdict->comparison ? "run" : "call", verdict->tested_calls == 1 ? "" : "s");
    if (isfinite(verdict->ratio) && verdict->status == PL_STATUS_HOLDS) {
        g_autofree char *change = pl_ratio_words(verdict->ratio, verdict->contract->law);
        g_string_append_printf(text, ", %s%s", verdict->comparison ? "" : "typically ", change);
    }
    return g_string_free(text, FALSE);
}

static GPtrArray *shown_verdicts(const PlCheck *check, guint counts[PL_STATUS_COUNT])
{
    GPtrArray *shown = g_ptr_array_new();
    for (guint i = 0; i < check->verdicts->len; i++) {
        PlVerdict *verdict = check->verdicts->pdata[i];
        counts[verdict->status] += pl_verdict_is_shown(verdict);
        if (pl_verdict_is_shown(verdict))
            g_ptr_array_add(shown, verdict);
    }
    return shown;
}

char *pl_check_text(const PlCheck *check)
{
    guint counts[PL_STATUS_COUNT] = { 0 };
    g_autoptr(GPtrArray) verdicts = shown_verdicts(check, counts);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < verdicts->len; i++) {
        const PlVerdict *verdict = verdicts->pdata[i];
        g_autofree char *title = pl_contract_title(verdict->contract);
        g_autofree char *calls = calls_summary(verdict);
        g_autofree char *body = details(verdict, "    ");
        g_string_append_printf(
            text, "%-9s %s", verdict->status == PL_STATUS_BROKEN ? "BROKEN" : pl_status_name(verdict->status),
            title);
        if (verdict->tested_calls)
            g_string_append_printf(text, "  (%s)", calls);
        g_string_append_printf(text, "\n%s%s", body, *body || i + 1 == verdicts->len ? "\n" : "");
    }
    g_autofree char *summary = pl_check_summary(check);
    g_string_append_printf(text, "%s\n", summary);
    g_string_append(text, counts[PL_STATUS_IMPROVED] && !counts[PL_STATUS_BROKEN] && !check->options.looks
                              ? STORING_ADVICE "\n"
                              : "");
    return g_string_free(text, FALSE);
}

/* Enough backticks that none in @code can close them. */
static char *fence_for(const char *code, size_t least)
{
    size_t length = least;
    for (const char *run = strchr(code, '`'); run; run = strchr(run + strspn(run, "`"), '`'))
        length = MAX(length, strspn(run, "`") + 1);
    return g_strnfill(length, '`');
}

/* Names stay text, and mention nobody, only inside code. */
static char *code_span(const PlContract *contract)
{
    g_autofree char *title = pl_contract_title(contract);
    g_autofree char *fence = fence_for(title, 1);
    const char *pad = fence[1] ? " " : "";
    return g_strconcat(fence, pad, title, pad, fence, NULL);
}

char *pl_check_markdown(const PlCheck *check)
{
    guint counts[PL_STATUS_COUNT] = { 0 };
    g_autoptr(GPtrArray) verdicts = shown_verdicts(check, counts);
    g_autofree char *summary = pl_check_summary(check);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "### perflaw: %s\n\n| Verdict | Contract | Tested |\n|---|---|---|\n", summary);
    for (guint i = 0; i < MIN(verdicts->len, MOST_MARKDOWN_ROWS); i++) {
        const PlVerdict *verdict = verdicts->pdata[i];
        g_autofree char *span = code_span(verdict->contract);
        g_autoptr(GString) cell = g_string_new(span);
        g_string_replace(cell, "|", "\\|", 0);
        g_autofree char *calls = calls_summary(verdict);
        g_string_append_printf(text, "| %s | %s | %s |\n",
                               verdict->status == PL_STATUS_BROKEN ? "**broken**"
                                                                   : pl_status_name(verdict->status),
                               cell->str, calls);
    }
    guint shown = 0;
    for (guint i = 0; i < verdicts->len && shown < MOST_MARKDOWN_DETAILS; i++) {
        const PlVerdict *verdict = verdicts->pdata[i];
        g_autofree char *span = code_span(verdict->contract);
        g_autofree char *body = details(verdict, "");
        g_autofree char *fence = fence_for(body, LEAST_FENCE);
        if (*body)
            g_string_append_printf(text, "\n#### %s: %s\n\n%stext\n%s%s\n", span,
                                   pl_status_name(verdict->status), fence, body, fence);
        shown += *body != '\0';
    }
    g_string_append(text, counts[PL_STATUS_IMPROVED] && !counts[PL_STATUS_BROKEN] && !check->options.looks
                              ? "\n" STORING_ADVICE "\n"
                              : "");
    if (verdicts->len > MOST_MARKDOWN_ROWS || shown == MOST_MARKDOWN_DETAILS)
        g_string_append(text, "\nThe output of `perflaw check` has every verdict in full.\n");
    return g_string_free(text, FALSE);
}

static void put_xml(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void put_xml(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(text, escaped);
}

char *pl_check_junit(const PlCheck *check, const char *path)
{
    guint counts[PL_STATUS_COUNT] = { 0 };
    g_autoptr(GPtrArray) verdicts = shown_verdicts(check, counts);
    g_autofree char *file = pl_printable(g_strdup(path));
    GString *text = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    put_xml(text, "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"0\" skipped=\"%u\">\n",
            file, verdicts->len, counts[PL_STATUS_BROKEN], counts[PL_STATUS_UNTESTED]);
    for (guint i = 0; i < verdicts->len; i++) {
        const PlVerdict *verdict = verdicts->pdata[i];
        g_autofree char *title = pl_contract_title(verdict->contract);
        g_autofree char *body = details(verdict, "");
        g_autofree char *first = g_strndup(body, strcspn(body, "\n"));
        put_xml(text, "    <testcase classname=\"perflaw\" name=\"%s\" file=\"%s\" line=\"%u\">\n", title,
                file, verdict->contract->line);
        if (verdict->status == PL_STATUS_BROKEN)
            put_xml(text, "      <failure message=\"%s\">%s</failure>\n", first, body);
        else if (verdict->status == PL_STATUS_UNTESTED)
            put_xml(text, "      <skipped message=\"%s\"/>\n", first);
        else if (*body)
            put_xml(text, "      <system-out>%s</system-out>\n", body);
        g_string_append(text, "    </testcase>\n");
    }
    return g_string_free(g_string_append(text, "  </testsuite>\n</testsuites>\n"), FALSE);
}
