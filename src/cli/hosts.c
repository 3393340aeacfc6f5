#include "cli/hosts.h"

#include "cli/cli.h"
#include "cli/sources.h"

enum { MOST_NAMED = 5 };

/* These last as long as the command. */
static GHashTable *verdicts; /* the slow hosts (a GArray of PlSlowHost), by the path of an input */
static GArray *latest;       /* NULL until some inputs have had enough hosts to compare */

const GPtrArray *pl_cli_host_notes(void)
{
    static GPtrArray *notes;
    if (!notes)
        notes = g_ptr_array_new();
    return notes;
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
            "host %s is slow: at equal inputs, %s takes %.1f times as long there as on the usual host "
            "of %s; its calls are left out of the laws",
            host->host, host->function, host->factor, input));
    }
    if (slow->len > MOST_NAMED)
        tell(g_strdup_printf(
            "so are %u more hosts; if they run another build or are of another kind, select by a label",
            slow->len - MOST_NAMED));
}

static const PlSlowHost *any_slow_host(const GPtrArray *runs, const GArray *slow)
{
    const PlSlowHost *host = NULL;
    for (guint i = 0; i < runs->len && !host; i++)
        host = pl_slow_host(slow, pl_host_of(runs->pdata[i]));
    return host;
}

static void tell_of_few(const GPtrArray *runs, guint hosts, const char *input)
{
    const PlSlowHost *host = any_slow_host(runs, latest);
    if (!host)
        tell(g_strdup_printf(
            "the calls of %s are from only %u host%s, so a change that moves all functions alike may be "
            "the machine's",
            input, hosts, hosts == 1 ? "" : "s"));
    else if (hosts == 1)
        tell(g_strdup_printf("all the calls of %s are from %s, so their times are divided by %.1f", input,
                             host->host, host->factor));
}

static GArray *compare_hosts(const GPtrArray *all, char *const *paths, GError **error)
{
    const PlSelection *selection = paths[1] ? NULL : pl_cli_selection(*paths);
    g_autoptr(PlProfile) profile = selection ? pl_cli_open_profile(*paths, NULL) : NULL;
    pl_cli_progress("Comparing the hosts");
    GArray *slow = pl_find_slow_hosts(all, pl_cli_wanted_functions(), selection,
                                      profile ? profile->fleet->hosts : 0, error);
    pl_cli_progress_end();
    return slow;
}

gboolean pl_cli_judge_hosts(GPtrArray *all, char *const *paths, GError **error)
{
    guint hosts = pl_count_hosts(all, PL_LEAST_COMPARED_HOSTS);
    const char *input = paths[1] ? "these inputs" : *paths;
    if (hosts == PL_LEAST_COMPARED_HOSTS) {
        g_clear_pointer(&latest, g_array_unref);
        if (!(latest = compare_hosts(all, paths, error)))
            return FALSE;
        tell_of(latest, input);
    } else if (hosts && latest) {
        tell_of_few(((const PlCalls *)all->pdata[0])->runs, hosts, input);
    } else {
        return TRUE;
    }
    verdicts = verdicts
                   ? verdicts
                   : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (char *const *path = paths; *path; path++)
        g_hash_table_insert(verdicts, g_strdup(*path), g_array_ref(latest));
    for (guint i = 0; i < all->len && latest->len; i++)
        all->pdata[i] = pl_without_slow_hosts(all->pdata[i], latest);
    return TRUE;
}

PlProfile *pl_cli_open_usual_hosts(const char *path, const PlSlowHost **only_host, GError **error)
{
    const GArray *slow = verdicts ? g_hash_table_lookup(verdicts, path) : NULL;
    g_autoptr(PlProfile) whole = pl_cli_open_profile(path, error);
    *only_host = NULL;
    if (!whole || !slow || !slow->len)
        return g_steal_pointer(&whole);
    gboolean has_others = FALSE;
    for (guint i = 0; i < whole->runs->len; i++)
        has_others |= !pl_slow_host(slow, pl_host_of(whole->runs->pdata[i]));
    if (!has_others)
        *only_host = any_slow_host(whole->runs, slow);
    if (!has_others || !whole->fleet || !any_slow_host(whole->runs, slow))
        return g_steal_pointer(&whole);
    g_autoptr(GString) url = g_string_new(path);
    for (guint i = 0; i < slow->len; i++) {
        g_string_append(url, strchr(url->str, '?') ? "&host!=" : "?host!=");
        g_string_append_uri_escaped(url, g_array_index(slow, PlSlowHost, i).host, NULL, TRUE);
    }
    return pl_cli_open_profile(url->str, error);
}
