#include "analysis/findings/ledger.h"

#include <math.h>

static GHashTable *portions_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

static void account_free(gpointer data)
{
    PlAccount *account = data;
    GHashTable *tables[] = { account->library_calls, account->unprobed_libraries, account->places,
                             account->callers, account->by_run };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(account);
}

PlLedger *pl_ledger_new(void)
{
    PlLedger ledger = { .accounts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, account_free),
                        .runs = pl_runs_new(),
                        .probed = g_hash_table_new(g_str_hash, g_str_equal),
                        .strings = g_string_chunk_new(1 << 12) };
    return g_memdup2(&ledger, sizeof ledger);
}

void pl_ledger_free(PlLedger *ledger)
{
    g_hash_table_unref(ledger->accounts);
    g_hash_table_unref(ledger->probed);
    g_ptr_array_unref(ledger->runs);
    g_string_chunk_free(ledger->strings);
    g_free(ledger);
}

const char *pl_ledger_keep(PlLedger *ledger, const char *text)
{
    return text ? g_string_chunk_insert_const(ledger->strings, text) : NULL;
}

PlAccount *pl_ledger_account(PlLedger *ledger, const char *function)
{
    PlAccount *account = g_hash_table_lookup(ledger->accounts, function);
    if (account)
        return account;
    account = g_new(PlAccount, 1);
    *account = (PlAccount){ .function = pl_ledger_keep(ledger, function),
                            .library_calls = portions_new(),
                            .unprobed_libraries = portions_new(),
                            .places = portions_new(),
                            .callers = portions_new(),
                            .by_run = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_hash_table_insert(ledger->accounts, (gpointer)account->function, account);
    return account;
}

PlRunCost *pl_account_in_run(PlAccount *account, const PlRun *run)
{
    PlRunCost *cost = g_hash_table_lookup(account->by_run, run);
    if (!cost)
        g_hash_table_insert(account->by_run, (gpointer)run, cost = g_new0(PlRunCost, 1));
    return cost;
}

PlRunCost pl_cost_in_run(const PlAccount *account, const PlRun *run)
{
    const PlRunCost *cost = g_hash_table_lookup(account->by_run, run);
    return cost ? *cost : (PlRunCost){ 0 };
}

const PlRun *pl_costliest_run(const PlLedger *ledger, const PlAccount *account)
{
    const PlRun *costliest = NULL;
    double most = 0;
    for (guint i = 0; i < ledger->runs->len; i++) {
        const PlRun *run = ledger->runs->pdata[i];
        PlRunCost cost = pl_cost_in_run(account, run);
        if (!run->is_left_out && fmax(cost.timed_ns, cost.sampled_ns) > most) {
            most = fmax(cost.timed_ns, cost.sampled_ns);
            costliest = run;
        }
    }
    return costliest;
}

PlPortion *pl_ledger_add_portion(PlLedger *ledger, GHashTable *portions, const char *name, const char *line,
                                 double ns)
{
    PlPortion *portion = g_hash_table_lookup(portions, name);
    if (!portion) {
        portion = g_new0(PlPortion, 1);
        portion->name = pl_ledger_keep(ledger, name);
        g_hash_table_insert(portions, (gpointer)portion->name, portion);
    }
    portion->ns += ns;
    if (line && ns >= portion->line_ns) {
        portion->line = pl_ledger_keep(ledger, line);
        portion->line_ns = ns;
    }
    return portion;
}

const PlPortion *pl_largest_portion(GHashTable *portions)
{
    const PlPortion *largest = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, portions);
    for (const PlPortion *portion; g_hash_table_iter_next(&each, NULL, (gpointer *)&portion);)
        largest = !largest || portion->ns > largest->ns ? portion : largest;
    return largest;
}

static void merge_portions(PlLedger *ledger, GHashTable *portions, GHashTable *others)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, others);
    for (const PlPortion *other; g_hash_table_iter_next(&each, NULL, (gpointer *)&other);)
        pl_ledger_add_portion(ledger, portions, other->name, other->line, other->ns)->calls += other->calls;
}

static void merge_account(PlLedger *ledger, const PlAccount *other)
{
    PlAccount *account = pl_ledger_account(ledger, other->function);
    account->location = account->location ? account->location : pl_ledger_keep(ledger, other->location);
    account->ns += other->ns;
    account->unsampled_ns += other->unsampled_ns;
    merge_portions(ledger, account->library_calls, other->library_calls);
    merge_portions(ledger, account->unprobed_libraries, other->unprobed_libraries);
    merge_portions(ledger, account->places, other->places);
    merge_portions(ledger, account->callers, other->callers);
    GHashTableIter each;
    g_hash_table_iter_init(&each, other->by_run);
    for (gpointer run, cost; g_hash_table_iter_next(&each, &run, &cost);)
        *pl_account_in_run(account, run) = *(const PlRunCost *)cost;
    if (other->loading.loaded > account->loading.loaded)
        account->loading = other->loading;
    if (other->ns > account->trend_ns) {
        account->trend = other->trend;
        account->trend_function = pl_ledger_keep(ledger, other->trend_function);
        account->trend_ns = other->ns;
    }
}

void pl_ledger_merge(PlLedger *ledger, const PlLedger *other)
{
    ledger->is_simulated = other->is_simulated;
    ledger->has_warm_up |= other->has_warm_up;
    GHashTableIter each;
    g_hash_table_iter_init(&each, other->accounts);
    for (gpointer account; g_hash_table_iter_next(&each, NULL, &account);)
        merge_account(ledger, account);
    g_hash_table_iter_init(&each, other->probed);
    for (gpointer function; g_hash_table_iter_next(&each, &function, NULL);)
        g_hash_table_add(ledger->probed, (gpointer)pl_ledger_keep(ledger, function));
    for (guint i = 0; i < other->runs->len; i++)
        g_ptr_array_add(ledger->runs, pl_run_ref(other->runs->pdata[i]));
    ledger->ns += other->ns;
    ledger->kernel_ns += other->kernel_ns;
    ledger->waiting_ns += other->waiting_ns;
}
