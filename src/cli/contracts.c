#include "cli/contracts.h"

#include "analysis/check/check.h"
#include "base/error.h"
#include "cli/cli.h"

PlLawFile *pl_cli_load_law_file(const char *path, GError **error)
{
    g_autoptr(PlLawFile) file = pl_law_file_load(path, error);
    if (!file && !g_str_has_suffix(path, ".laws") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_prefix_error(error, "a law file comes first; `perflaw infer -o FILE.laws INPUT` makes one\n");
    if (!file || file->contracts->len || file->totals->len)
        return g_steal_pointer(&file);
    pl_fail(error, "%s holds no laws; `perflaw infer -o %s INPUT` writes some", path, path);
    return NULL;
}

/* A law file is kept in git, so it must not say where one checkout lies. */
static void shorten_location(PlLaw *law)
{
    g_autofree char *here = g_get_current_dir(), *folder = g_strconcat(here, "/", NULL),
                    *whole = law->location;
    law->location = g_strdup(whole && g_str_has_prefix(whole, folder) ? whole + strlen(folder) : whole);
}

gboolean pl_cli_save_laws(const char *path, GPtrArray *laws, const GPtrArray *functions,
                          const GPtrArray *totals, GError **error)
{
    for (guint i = 0; i < laws->len; i++)
        shorten_location(laws->pdata[i]);
    g_autoptr(GPtrArray) contracts = pl_contracts_of_laws(laws, functions);
    guint dropped = 0;
    if (!pl_law_file_save(path, contracts, totals, &dropped, error))
        return FALSE;
    pl_cli_say("wrote %u law%s to %s%s", contracts->len, contracts->len == 1 ? "" : "s", path,
               totals->len ? ", with the job's totals" : "");
    if (dropped)
        pl_cli_say("dropped %u that had been inferred earlier, for other functions or metrics", dropped);
    const PlContract *worst = NULL;
    gboolean is_whole = totals->len && ((const PlTotals *)totals->pdata[0])->is_whole;
    for (guint i = 0; i < contracts->len && !is_whole; i++) {
        const PlContract *contract = contracts->pdata[i];
        worst = contract->swing > (worst ? worst->swing : PL_DEFAULT_TOLERANCE) ? contract : worst;
    }
    if (worst)
        pl_cli_say(
            "%s.%s was %.0f%% slower in parts of the recording, so `check` will let a change of that size "
            "pass; a quieter machine or -m blocks gives a sharper law",
            worst->law->function, worst->law->metric, 100 * worst->swing);
    return TRUE;
}

gboolean pl_cli_parse_tolerance(const char *text, double *tolerance, GError **error)
{
    *tolerance = PL_DEFAULT_TOLERANCE;
    return !text || (pl_parse_percent(text, tolerance, NULL) && *tolerance >= 0) ||
           pl_fail(error, "--tolerance takes a percentage from 0%% up, such as 10%%, not '%s'", text);
}
