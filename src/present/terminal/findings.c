#include "present/terminal/findings.h"

#include "base/text.h"
#include "data/profile/context.h"
#include "present/shared/finding_words.h"
#include "present/shared/sweep_advice.h"

#include <math.h>
#include <string.h>

static const double LARGE_SHARE = 0.1;

gboolean pl_finding_is_told_in_full(const GArray *findings, guint index)
{
    const PlFinding *finding = &g_array_index(findings, PlFinding, index);
    return index < PL_MOST_FINDINGS_SHOWN &&
           (!index || finding->share >= LARGE_SHARE || finding->power > 1 || finding->rereads);
}

static void append_finding(GString *text, const GArray *findings, guint index, GHashTable *laws,
                           PlTerminalStyle style)
{
    const PlFinding *finding = &g_array_index(findings, PlFinding, index);
    const PlAccount *account = finding->account;
    gboolean is_in_full = pl_finding_is_told_in_full(findings, index);
    const PlLaw *law = is_in_full ? g_hash_table_lookup(laws, pl_finding_subject(finding)) : NULL;
    g_string_append_printf(text, "%u. %s", index + 1, style.colour ? PL_BOLD : "");
    pl_put_printable(text, "", g_strdup(account->function));
    g_string_append(text, style.colour ? PL_PLAIN : "");
    if (account->location)
        pl_put_printable(text, "  ", g_path_get_basename(account->location));
    pl_put_printable(text, "   ", pl_finding_headline(finding, law));
    if (!is_in_full && finding->library_call)
        pl_put_printable(text, ", in ", g_strdup(finding->library_call->name));
    g_auto(GStrv) sentences = is_in_full ? pl_finding_sentences(finding, law) : NULL;
    for (char **sentence = sentences; sentence && *sentence; sentence++)
        pl_put_printable(text, "\n   ", g_strdup(*sentence));
    g_string_append_c(text, '\n');
}

static void append_rest(GString *text, const PlLedger *ledger, const GArray *findings, guint shown)
{
    guint others = g_hash_table_size(ledger->probed);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->accounts);
    for (gpointer function; g_hash_table_iter_next(&each, &function, NULL);)
        others += !g_hash_table_contains(ledger->probed, function);
    double share = 1;
    for (guint i = 0; i < shown; i++)
        share -= g_array_index(findings, PlFinding, i).share;
    if (others > shown)
        g_string_append_printf(text, "%u other function%s %.0f%%. %s\n", others - shown,
                               others - shown == 1 ? " holds" : "s hold", 100 * fmax(share, 0),
                               g_hash_table_size(ledger->probed)
                                   ? "`perflaw infer --top all` lists their laws."
                                   : "`perflaw graph` lists them.");
}

static void append_advice(GString *text, const PlLedger *ledger, const PlFinding *first)
{
    const PlRun *run = pl_costliest_run(ledger, first->account);
    if (!isnan(first->power))
        return;
    if (first->across.runs) {
        g_string_append_printf(
            text,
            "\nThese %u runs do not settle how the first grows. Larger inputs, over a wider range, would.\n",
            first->across.runs);
        return;
    }
    g_string_append_printf(text, "\nHow the %s grows with the job is not known. ",
                           ledger->is_simulated ? "cost" : "time");
    pl_put(text, "", pl_printable(pl_sweep_advice(ledger, run ? run : ledger->runs->pdata[0])));
    g_string_append_c(text, '\n');
}

void pl_terminal_findings(GString *text, const PlLedger *ledger, const GArray *findings, GHashTable *laws,
                          PlTerminalStyle style)
{
    guint shown = MIN(findings->len, PL_MOST_FINDINGS_SHOWN);
    if (ledger->is_simulated)
        g_string_append(text, "Simulated: costs are counts of instructions, not times, and leave out the "
                              "kernel and waiting.\n\n");
    for (guint i = 0; i < shown; i++)
        append_finding(text, findings, i, laws, style);
    pl_terminal_findings_ending(text, ledger, findings);
}

void pl_terminal_findings_ending(GString *text, const PlLedger *ledger, const GArray *findings)
{
    append_rest(text, ledger, findings, MIN(findings->len, PL_MOST_FINDINGS_SHOWN));
    append_advice(text, ledger, &g_array_index(findings, PlFinding, 0));
}
