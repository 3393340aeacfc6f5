#include "analysis/findings/evidence.h"

#include <math.h>

enum { MOST_CALLERS_UP = 4, LEAST_TIMED_NS = 10 * PL_PROBE_ERROR_NS };
/* Calls stand for an account if they hold this share of its time, or it holds this share of theirs. */
static const double MOST = 0.7;
/* Part of a cost must grow with the whole if it is this many times what could be fixed. */
static const double OVER_FIXED = 1.5;

static const PlNode *probed_node(PlProfiled input, const char *function)
{
    const PlNode *node = pl_graph_find(input.graph, function);
    return node && node->is_probed ? node : NULL;
}

static void count_calls(const PlEdge *edge, PlLedger *ledger, PlPortion *portion)
{
    if (!edge)
        return;
    portion->calls = edge->callee->calls_is_lower_bound ? 0 : edge->calls;
    portion->line = portion->line ? portion->line : pl_ledger_keep(ledger, edge->line);
}

static void add_counts(PlLedger *ledger, PlProfiled input, const PlAccount *account, const PlNode *node)
{
    GHashTable *tables[] = { account->callers, account->library_calls };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, tables[i]);
        for (PlPortion *portion; g_hash_table_iter_next(&each, NULL, (gpointer *)&portion);) {
            const PlNode *other = probed_node(input, portion->name);
            if (other)
                count_calls(pl_graph_find_edge(input.graph, i ? node : other, i ? other : node), ledger,
                            portion);
        }
    }
}

/* The totals count each level of a recursion, and a probe cannot time short calls. */
static gboolean has_sound_totals(const PlNode *node)
{
    return !node->calls_is_lower_bound && !node->recursive_calls && !node->cycle &&
           !node->time_is_lower_bound && pl_node_mean_ns(node) >= LEAST_TIMED_NS;
}

/* As opposed to that of callees with accounts of their own. Without samples, the time of a retired callee
 * went to its own account only until then. */
static gboolean is_mostly_own(const PlAccount *account, const PlNode *node, gboolean has_samples)
{
    double others_ns = 0;
    for (guint i = 0; i < node->callees->len; i++) {
        const PlEdge *edge = node->callees->pdata[i];
        if (edge->callee->is_probed && !g_hash_table_contains(account->library_calls, edge->callee->name) &&
            (has_samples || !edge->callee->calls_is_lower_bound))
            others_ns += pl_edge_flow(edge);
    }
    return others_ns < (1 - MOST) * node->total_ns;
}

/* The probed caller that most of @node's time comes from, or NULL. */
static const PlNode *main_caller(const PlNode *node)
{
    double flow = pl_edges_flow(node->callers);
    for (guint i = 0; i < node->callers->len; i++) {
        const PlEdge *edge = node->callers->pdata[i];
        if (edge->caller->is_probed && pl_edge_flow(edge) > MOST * flow)
            return edge->caller;
    }
    return NULL;
}

/* The function whose totals stand for @account, or NULL. Where there are no samples to fall back on, it may
 * be a caller that spends most of its time there. */
static const PlNode *timed_node(const PlAccount *account, const PlNode *node, gboolean has_samples)
{
    if (has_sound_totals(node))
        return is_mostly_own(account, node, has_samples) ? node : NULL;
    for (int up = 0; !has_samples && up < MOST_CALLERS_UP && (node = main_caller(node)); up++)
        if (has_sound_totals(node))
            return account->ns > node->total_ns / 2 ? node : NULL;
    return NULL;
}

/* The simulator's totals are always sound. */
static gboolean add_run_totals(const PlLedger *ledger, PlProfiled input, PlAccount *account,
                               const PlNode *node, GError **error)
{
    gboolean is_exact = input.graph->is_simulated;
    if (!is_exact && !(node = timed_node(account, node, pl_costliest_run(ledger, account) != NULL)))
        return TRUE;
    g_autoptr(GArray) totals = is_exact ? pl_profile_run_instructions(input.profile, node->stored->id, error)
                                        : pl_profile_run_totals(input.profile, node->stored, error);
    for (guint i = 0; totals && i < totals->len; i++) {
        const PlRunTotal *total = &g_array_index(totals, PlRunTotal, i);
        pl_account_in_run(account, input.profile->runs->pdata[total->run])->timed_ns = total->total_ns;
    }
    return totals != NULL;
}

/* Adds those that time passes to from @node, or from which it passes to @node, as functions are retired. */
/* NOLINTNEXTLINE(misc-no-recursion): each node is entered once. */
static void find_partners(const PlNode *node, gboolean goes_up, GHashTable *partners)
{
    const GPtrArray *edges = goes_up ? node->callers : node->callees;
    for (guint i = 0; i < edges->len; i++) {
        const PlEdge *edge = edges->pdata[i];
        PlNode *partner = goes_up ? edge->caller : edge->callee;
        if (edge->callee->calls_is_lower_bound && g_hash_table_add(partners, partner))
            find_partners(partner, goes_up, partners);
    }
}

/* A function may be retired in the small runs and kept in the large, so that its share alone would seem to
 * grow much too fast. The sum with its caller's is the same either way. */
static void add_traded_time(const PlLedger *ledger, PlAccount *account, const PlNode *node)
{
    g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
    find_partners(node, FALSE, partners);
    find_partners(node, TRUE, partners);
    g_hash_table_remove(partners, node);
    GHashTableIter each, runs;
    g_hash_table_iter_init(&each, partners);
    for (const PlNode *partner; g_hash_table_iter_next(&each, (gpointer *)&partner, NULL);) {
        const PlAccount *other = g_hash_table_lookup(ledger->accounts, partner->name);
        if (!other)
            continue;
        g_hash_table_iter_init(&runs, other->by_run);
        for (gpointer run, cost; g_hash_table_iter_next(&runs, &run, &cost);)
            pl_account_in_run(account, run)->traded_ns += ((const PlRunCost *)cost)->sampled_ns;
    }
}

/* Warm-up makes calls cheaper too. */
static gboolean may_be_warm_up(const PlLedger *ledger, const PlCalls *calls, PlTrend trend)
{
    const PlColumn *compiled = pl_calls_compiled(calls);
    double all = 0, warm = 0;
    for (size_t row = 0; compiled && row < calls->rows; row++) {
        all += calls->weights[row];
        warm += compiled->values[row] == 1 ? calls->weights[row] : 0;
    }
    return ledger->has_warm_up && !trend.rises && !(warm > MOST * all);
}

/* Gives @account the trend of @node's calls, or of those from @caller unless that is NULL. They took @ns. */
static gboolean try_trend(PlLedger *ledger, PlProfiled input, PlAccount *account, const PlNode *node,
                          const char *caller, double ns, GError **error)
{
    if (account->trend.power)
        return TRUE;
    g_autoptr(PlCalls) context = NULL;
    g_autoptr(PlCalls) calls = pl_profile_calls(input.profile, node->stored, &context, error);
    const PlColumn *time = calls ? pl_calls_wall_time(calls) : NULL,
                   *callers = calls ? pl_calls_feature_of_role(context, PL_ROLE_CALLER) : NULL;
    if (!time || (caller && !callers))
        return calls != NULL;
    g_autofree guint8 *chosen = g_new(guint8, calls->rows);
    for (size_t row = 0; row < calls->rows; row++)
        chosen[row] = !caller || (callers->values[row] >= 0 &&
                                  g_str_equal(callers->labels->pdata[(guint)callers->values[row]], caller));
    PlTrend trend = pl_find_trend(calls, time, chosen);
    /* The levels of a recursion hold one another's time. */
    if (trend.power && fmax(trend.first, trend.last) > PL_PROBE_ERROR_NS && !node->recursive_calls &&
        !may_be_warm_up(ledger, calls, trend) && account->ns > OVER_FIXED * trend.fixed_share * ns) {
        account->trend = trend;
        account->trend_function = pl_ledger_keep(ledger, node->name);
    }
    return TRUE;
}

/* It may show in the function's own calls, in its calls of a library, or in those of a function above it. */
static gboolean add_trend(PlLedger *ledger, PlProfiled input, PlAccount *account, const PlNode *node,
                          GError **error)
{
    const PlPortion *call = pl_largest_portion(account->library_calls),
                    *caller = pl_largest_portion(account->callers);
    const PlNode *library = call && call->ns > account->ns / 2 ? probed_node(input, call->name) : NULL;
    const PlNode *above = caller && caller->ns > MOST * account->ns ? probed_node(input, caller->name) : NULL;
    if ((node && !try_trend(ledger, input, account, node, NULL, node->total_ns, error)) ||
        (node && above && !try_trend(ledger, input, account, node, above->name, node->total_ns, error)) ||
        (library && !try_trend(ledger, input, account, library, account->function, call->ns, error)))
        return FALSE;
    for (int up = 0; above && up < MOST_CALLERS_UP; up++, above = main_caller(above))
        if (!try_trend(ledger, input, account, above, NULL, above->total_ns, error))
            return FALSE;
    return TRUE;
}

static gboolean tells_of_compilation(const PlProfile *profile)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        const GPtrArray *columns = ((const PlStoredFunction *)profile->functions->pdata[i])->columns;
        for (guint k = 0; k < columns->len; k++)
            if (((const PlStoredColumn *)columns->pdata[k])->descriptor.quantity == PL_QUANTITY_COMPILED)
                return TRUE;
    }
    return FALSE;
}

gboolean pl_ledger_add_evidence(PlLedger *ledger, PlProfiled input, GError **error)
{
    ledger->has_warm_up = tells_of_compilation(input.profile);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->accounts);
    for (PlAccount *account; g_hash_table_iter_next(&each, NULL, (gpointer *)&account);) {
        const PlNode *node = probed_node(input, account->function);
        /* In a pool of profiles, the share that counts is in another one. */
        if (account->ns < PL_LEAST_FINDING_SHARE / 4 * ledger->ns)
            continue;
        if (node) {
            account->location = pl_ledger_keep(ledger, node->location);
            account->loading = node->stored->loading;
            add_counts(ledger, input, account, node);
        }
        if (node && input.graph->samples_miss_retired)
            add_traded_time(ledger, account, node);
        if ((node && !add_run_totals(ledger, input, account, node, error)) ||
            !add_trend(ledger, input, account, node, error))
            return FALSE;
    }
    return TRUE;
}
