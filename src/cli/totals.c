#include "cli/totals.h"

#include "analysis/excess/of_profile.h"
#include "analysis/excess/powers.h"
#include "analysis/findings/charge.h"
#include "cli/cli.h"
#include "cli/hosts.h"
#include "cli/inputs.h"
#include "cli/shown_names.h"
#include "cli/sources.h"

static GPtrArray *totals_of(const char *path, char *const *metrics, gboolean may_be_whole, PlLedger *ledger,
                            GError **error)
{
    const PlSlowHost *slow_host;
    g_autoptr(PlProfile) profile = pl_cli_open_usual_hosts(path, &slow_host, error);
    g_autoptr(PlStacks) samples = profile ? pl_stacks_load(profile, error) : NULL;
    g_autoptr(PlGraph) graph = samples ? pl_graph_of_profile(profile, samples, error) : NULL;
    PlProfiled input = { profile, graph };
    if (!graph || !pl_ledger_charge(ledger, input, samples, error))
        return NULL;
    pl_cli_note_profile(profile);
    const char *recorded = g_hash_table_lookup(profile->facts, "metrics");
    g_auto(GStrv) names = g_strsplit(recorded ? recorded : "", ",", -1);
    g_autoptr(GPtrArray) all = pl_totals_array_new();
    for (char **name = names; *name; name++) {
        g_autoptr(GError) failure = NULL;
        PlTotals *totals =
            pl_cli_wants_metric(metrics, *name)
                ? pl_totals_of_graph(input, samples, *name,
                                     may_be_whole && pl_profile_is_of_whole_program(profile), &failure)
                : NULL;
        if (failure) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        if (totals && slow_host)
            pl_allow_for_slow_host(totals, slow_host);
        if (totals)
            g_ptr_array_add(all, totals);
    }
    return g_steal_pointer(&all);
}

GPtrArray *pl_cli_recordings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *pl_cli_pool_totals(const GPtrArray *recordings)
{
    GPtrArray *pools = pl_totals_array_new();
    const GPtrArray *first = recordings->pdata[0];
    for (guint i = 0; i < first->len; i++) {
        g_autoptr(GPtrArray) parts = g_ptr_array_new();
        for (guint k = 0; k < recordings->len; k++) {
            PlTotals *part =
                pl_totals_of_metric(recordings->pdata[k], ((const PlTotals *)first->pdata[i])->metric);
            if (part)
                g_ptr_array_add(parts, part);
        }
        if (parts->len == recordings->len)
            g_ptr_array_add(pools, pl_totals_pool(parts));
    }
    return pools;
}

GPtrArray *pl_cli_load_totals(char *const *paths, char *const *metrics, gboolean may_be_whole, GError **error)
{
    static char *const default_paths[] = { PL_DEFAULT_PROFILE, NULL };
    g_autoptr(GPtrArray) recordings = pl_cli_recordings_new();
    g_autoptr(PlLedger) ledger = pl_ledger_new();
    for (paths = paths && *paths ? paths : default_paths; *paths; paths++) {
        if (!pl_cli_is_profile(*paths))
            return pl_totals_array_new();
        GPtrArray *all = totals_of(*paths, metrics, may_be_whole, ledger, error);
        if (!all)
            return NULL;
        g_ptr_array_add(recordings, all);
    }
    GPtrArray *pools = pl_cli_pool_totals(recordings);
    for (guint i = 0; i < pools->len; i++) {
        PlTotals *totals = pools->pdata[i];
        g_autoptr(GArray) findings = totals->is_whole && totals->descriptor.quantity == PL_QUANTITY_WALL_TIME
                                         ? pl_find_findings(ledger)
                                         : NULL;
        if (findings)
            pl_totals_add_powers(totals, findings);
    }
    return pools;
}
