#include "present/report/findings.h"

#include "base/json.h"
#include "present/report/source.h"
#include "present/report/sweep.h"
#include "present/shared/finding_words.h"
#include "present/terminal/findings.h"

#include <math.h>

enum { STRETCHES = 200, CALLS_PER_STRETCH = 3 };

static const PlLaw *law_of_time(const PlReport *report, const char *function)
{
    for (guint i = 0; i < report->version.contracts->len; i++) {
        const PlLaw *law = ((const PlContract *)report->version.contracts->pdata[i])->law;
        if (law->descriptor.quantity == PL_QUANTITY_WALL_TIME && g_str_equal(law->function, function))
            return law;
    }
    return NULL;
}

static json_t *levels_json(const PlTrend *trend)
{
    json_t *levels = json_array();
    for (int i = 0; trend->power && i < PL_TREND_PARTS; i++)
        json_array_append_new(levels, isfinite(trend->levels[i]) ? json_real(trend->levels[i]) : json_null());
    return levels;
}

/* Some of @calls in the run in which @account cost most, each as [its index, its time]. */
static json_t *course_json(const PlLedger *ledger, const PlAccount *account, const PlCalls *calls)
{
    const PlColumn *time = calls && calls->runs ? pl_calls_wall_time(calls) : NULL;
    const PlRun *run = pl_costliest_run(ledger, account);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    gint64 count = 0;
    for (size_t row = 0; time && row < calls->rows; row++) {
        PlProvenance call = pl_calls_provenance(calls, row);
        if ((!run || calls->runs->pdata[call.run] == run) && call.index >= 0 && isfinite(time->values[row])) {
            g_array_append_val(rows, row);
            count = MAX(count, call.index + 1);
        }
    }
    /* Far more early calls are stored than late ones, so each stretch of the run gets the same room. */
    guint8 taken[STRETCHES] = { 0 };
    json_t *points = json_array();
    for (guint i = 0; time && i < rows->len; i++) {
        size_t row = g_array_index(rows, size_t, i);
        gint64 index = pl_calls_provenance(calls, row).index;
        guint8 *in_stretch = &taken[MIN((guint)(STRETCHES * (double)index / (double)count), STRETCHES - 1)];
        if (*in_stretch == CALLS_PER_STRETCH)
            continue;
        ++*in_stretch;
        json_array_append_new(points,
                              json_pack("[Io]", (json_int_t)index, pl_number_json(round(time->values[row]))));
    }
    return json_pack("{so sI so}", "calls", points, "count", (json_int_t)count, "levels",
                     levels_json(&account->trend));
}

static json_t *excerpts_json(const PlReport *report, const PlFinding *finding)
{
    json_t *excerpts = json_array();
    const PlPortion *portions[] = { finding->place, finding->library_call, finding->caller };
    pl_html_add_excerpt(excerpts, report, finding->account->location, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(portions); i++)
        pl_html_add_excerpt(excerpts, report, portions[i] ? portions[i]->line : NULL, FALSE);
    return excerpts;
}

static json_t *finding_json(const PlReport *report, const PlFinding *finding, GHashTable *by_function)
{
    const PlAccount *account = finding->account;
    const char *subject = pl_finding_subject(finding);
    const PlLaw *law = law_of_time(report, subject);
    g_auto(GStrv) lines = pl_finding_sentences(finding, law);
    json_t *sentences = json_array();
    for (char **line = lines; *line; line++)
        json_array_append_new(sentences, pl_text_json(*line));
    const char *evidence = finding->source == PL_GROWTH_WITHIN_RUN ? "calls"
                           : finding->across.size                  ? "runs"
                           : law && pl_law_explains(law)           ? "law"
                                                                   : "calls";
    return json_pack(
        "{so so* so* so* so so so ss so so*}", "function", pl_text_json(account->function), "location",
        pl_text_json(account->location), "power", json_real(finding->power), "growth",
        isnan(finding->power) ? NULL
                              : pl_taken_text_json(pl_power_words(finding->power, finding->across.has_log)),
        "headline", pl_taken_text_json(pl_finding_headline(finding, law)), "sentences", sentences, "subject",
        pl_text_json(subject), "evidence", evidence, "course",
        course_json(report->ledger, account, g_hash_table_lookup(by_function, subject)), "excerpts",
        report->source_folder ? excerpts_json(report, finding) : NULL);
}

json_t *pl_html_findings(const PlReport *report)
{
    g_autoptr(GArray) findings = pl_find_findings(report->ledger);
    if (!findings->len)
        return NULL;
    g_array_set_size(findings, MIN(findings->len, PL_MOST_FINDINGS_SHOWN));
    g_autoptr(GHashTable) by_function = pl_calls_by_function(report->version.functions);
    json_t *list = json_array();
    for (guint i = 0; i < findings->len; i++)
        json_array_append_new(list,
                              finding_json(report, &g_array_index(findings, PlFinding, i), by_function));
    g_autoptr(GString) ending = g_string_new(NULL);
    pl_terminal_findings_ending(ending, report->ledger, findings);
    return json_pack("{so so so*}", "list", list, "ending", pl_text_json(ending->str), "sweep",
                     pl_html_sweep(report->ledger, findings));
}
