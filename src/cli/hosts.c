#include "cli/hosts.h"

#include "analysis/hosts/slow_hosts.h"
#include "cli/cli.h"
#include "cli/sources.h"

enum { MOST_NAMED = 5 };

static GArray *earlier; /* PlSlowHost; NULL until some inputs have had enough hosts to compare */

const GPtrArray *pl_cli_host_notes(void)
{
    static GPtrArray *notes;
    return notes = notes ? notes : g_ptr_array_new();
}

static void tell(char *note)
{
    pl_cli_say("%s", note);
    g_ptr_array_add((GPtrArray *)pl_cli_host_notes(), note);
}

static void tell_of(const GArray *slow, const char *input)
{
    for (guint i = 0; i < MIN(slow->len, MOST_NAMED); i++) {
        const PlSlowHost *host = &g_array_index(slow, PlSlowHost, i);
        tell(g_strdup_printf(
            "host %s is slow: in %s, %s takes %.1f times as long there as on the usual host, at equal "
            "inputs; its times are left out of the laws",
            host->host, input, host->function, host->factor));
    }
    if (slow->len > MOST_NAMED)
        tell(g_strdup_printf(
            "so are %u more hosts; if they run another build or are of another kind, select by a label",
            slow->len - MOST_NAMED));
}

/* Too few hosts to judge among themselves, as a canary is. */
static void tell_of_few(const GPtrArray *all, const char *input, guint hosts)
{
    const GPtrArray *runs = ((const PlCalls *)all->pdata[0])->runs;
    for (guint i = 0; i < earlier->len; i++) {
        const PlSlowHost *host = &g_array_index(earlier, PlSlowHost, i);
        for (guint k = 0; k < runs->len; k++) {
            if (g_strcmp0(pl_host_of(runs->pdata[k]), host->host) == 0) {
                tell(g_strdup_printf("%s is allowed for that host's slowness", input));
                return;
            }
        }
    }
    tell(g_strdup_printf(
        "%s has only %u host%s, so a change that moves all functions alike may be the machine's", input,
        hosts, hosts == 1 ? "" : "s"));
}

gboolean pl_cli_judge_hosts(const GPtrArray *all, char *const *paths, GError **error)
{
    guint hosts = pl_count_hosts(all, PL_LEAST_COMPARED_HOSTS);
    const char *input = paths[1] ? "these inputs" : *paths;
    if (hosts < PL_LEAST_COMPARED_HOSTS) {
        if (!hosts || !earlier)
            return TRUE;
        tell_of_few(all, input, hosts);
        for (guint i = 0; i < all->len; i++)
            pl_set_aside_slow_hosts(all->pdata[i], earlier);
        return TRUE;
    }
    const PlSelection *selection = paths[1] ? NULL : pl_cli_selection(*paths);
    g_autoptr(PlProfile) profile = selection ? pl_cli_open_profile(*paths, NULL) : NULL;
    pl_cli_progress("Comparing the hosts");
    GArray *slow = pl_find_slow_hosts(all, pl_cli_wanted_functions(), selection,
                                      profile ? profile->fleet->hosts : 0, error);
    pl_cli_progress_end();
    if (!slow)
        return FALSE;
    tell_of(slow, input);
    for (guint i = 0; i < all->len; i++)
        pl_set_aside_slow_hosts(all->pdata[i], slow);
    g_clear_pointer(&earlier, g_array_unref);
    earlier = slow;
    return TRUE;
}
