#include "analysis/findings/findings.h"

#include "data/profile/context.h"

#include <math.h>

enum { MANY_PASSES = 100, SMALL_TABLE_BYTES = 4096, MOST_PASSES_PER_BYTE = 4 };
static const double LEAST_REREAD_SHARE = 0.1;

static const PlPortion *most_of(const PlAccount *account, GHashTable *portions)
{
    const PlPortion *largest = pl_largest_portion(portions);
    return largest && largest->ns > account->ns / 2 ? largest : NULL;
}

/* Data that grow with the job are large, are no mere corner of what is read, and are gone over about once for
 * each of their items at most. */
static gboolean rereads(PlLoading bytes)
{
    return bytes.loaded >= MANY_PASSES * bytes.distinct && bytes.reread > SMALL_TABLE_BYTES &&
           bytes.reread >= LEAST_REREAD_SHARE * bytes.distinct &&
           bytes.loaded <= MOST_PASSES_PER_BYTE * bytes.distinct * bytes.reread;
}

static PlFinding finding_of(const PlLedger *ledger, const PlCalls *table, const PlAccount *account)
{
    PlFinding finding = { .account = account,
                          .share = account->ns / ledger->ns,
                          .is_simulated = ledger->is_simulated,
                          .across = pl_growth_across_runs(ledger, table, account),
                          .library_call = most_of(account, account->library_calls),
                          .unprobed_library = most_of(account, account->unprobed_libraries),
                          .place = most_of(account, account->places),
                          .caller = most_of(account, account->callers) };
    if (account->unsampled_ns > account->ns / 2)
        finding.spent = ledger->kernel_ns > ledger->waiting_ns ? PL_IN_KERNEL : PL_IN_WAITING;
    double passes = account->loading.loaded / account->loading.distinct;
    finding.rereads = rereads(account->loading);
    finding.passes = finding.rereads || passes < MANY_PASSES ? passes : NAN;
    /* Runs measure what a trend only suggests. */
    finding.source = !isnan(finding.across.power) ? PL_GROWTH_ACROSS_RUNS
                     : account->trend.power       ? PL_GROWTH_WITHIN_RUN
                                                  : PL_GROWTH_UNKNOWN;
    finding.power = finding.source == PL_GROWTH_WITHIN_RUN ? account->trend.power : finding.across.power;
    return finding;
}

/* Its share at ten times the job, if the rest is linear. Where only its passes tell, the more of them there
 * are, the likelier they are to grow with the job, as a sort's hundred hardly do. */
static double importance(const PlFinding *finding)
{
    if (isnan(finding->power) && finding->rereads)
        return finding->share * fmin(finding->passes / MANY_PASSES, 10);
    return finding->share * pow(10, fmax(finding->power - 1, 0));
}

static int most_important_first(gconstpointer left, gconstpointer right)
{
    const PlFinding *a = left, *b = right;
    return importance(a) != importance(b) ? (importance(a) < importance(b)) - (importance(a) > importance(b))
                                          : g_strcmp0(a->account->function, b->account->function);
}

static void finding_clear(gpointer finding)
{
    g_free(((PlFinding *)finding)->across.size);
}

GArray *pl_find_findings(const PlLedger *ledger)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(PlFinding));
    g_array_set_clear_func(findings, finding_clear);
    g_autoptr(PlCalls) table = pl_runs_table(ledger->runs);
    double largest_ns = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->accounts);
    for (const PlAccount *account; g_hash_table_iter_next(&each, NULL, (gpointer *)&account);)
        largest_ns = fmax(largest_ns, account->ns);
    g_hash_table_iter_init(&each, ledger->accounts);
    for (const PlAccount *account;
         !ledger->is_partial && g_hash_table_iter_next(&each, NULL, (gpointer *)&account);) {
        if (account->ns > 0 && account->ns >= fmin(PL_LEAST_FINDING_SHARE * ledger->ns, largest_ns)) {
            PlFinding finding = finding_of(ledger, table, account);
            g_array_append_val(findings, finding);
        }
    }
    g_array_sort(findings, most_important_first);
    return findings;
}
