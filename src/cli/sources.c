#include "cli/sources.h"

#include "cli/cli.h"

typedef struct {
    PlSelection *selection;
    PlProfile *profile;
} Fleet;

static PlMergeOptions wanted;
static GHashTable *fleets; /* Fleet, by URL. They last as long as the command. */

void pl_cli_want_from_fleets(PlMergeOptions options)
{
    wanted = options;
}

char *const *pl_cli_wanted_functions(void)
{
    return wanted.patterns;
}

gboolean pl_cli_is_profile(const char *operand)
{
    return pl_is_url(operand) || pl_profile_sniff(operand);
}

static const Fleet *find_fleet(const char *operand)
{
    return fleets ? g_hash_table_lookup(fleets, operand) : NULL;
}

static gboolean read_fleet(const char *operand, GError **error)
{
    g_autoptr(PlFleetUrl) url = pl_fleet_url_parse(operand, error);
    g_autoptr(PlEngine) engine = url ? pl_engine_new(url, error) : NULL;
    if (!engine)
        return FALSE;
    pl_cli_progress("Reading %s", url->text);
    g_autoptr(PlSelection) selection = pl_selection_new(engine, error);
    Fleet fleet = { selection, selection ? pl_fleet_merge(selection, wanted, error) : NULL };
    pl_cli_progress_end();
    if (!fleet.profile)
        return FALSE;
    fleets = fleets ? fleets : g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(fleets, url->text, g_memdup2(&fleet, sizeof fleet));
    (void)g_steal_pointer(&selection);
    (void)g_steal_pointer(&engine);
    (void)g_steal_pointer(&url);
    return TRUE;
}

PlProfile *pl_cli_open_profile(const char *operand, GError **error)
{
    if (!pl_is_url(operand))
        return pl_profile_open(operand, error);
    return find_fleet(operand) || read_fleet(operand, error) ? pl_profile_ref(find_fleet(operand)->profile)
                                                             : NULL;
}

const PlSelection *pl_cli_selection(const char *operand)
{
    return find_fleet(operand) ? find_fleet(operand)->selection : NULL;
}
