#include "cli/contracts.h"

#include "base/error.h"
#include "base/names.h"
#include "check/check.h"
#include "cli/cli.h"
#include "cli/inputs.h"
#include "cli/laws.h"
#include "law/json.h"

PlLawFile *pl_cli_load_law_file(const char *path, GError **error)
{
    g_autoptr(PlLawFile) file = pl_law_file_load(path, error);
    if (!file && !g_str_has_suffix(path, ".laws") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_prefix_error(error, "a law file comes first; `perflaw infer -o FILE.laws INPUT` makes one\n");
    if (!file || file->contracts->len)
        return g_steal_pointer(&file);
    pl_fail(error, "%s holds no laws; `perflaw infer -o %s INPUT` writes some", path, path);
    return NULL;
}

static gboolean is_chosen(const PlLaw *law, char *const *patterns, char *const *metrics)
{
    gboolean function = !patterns, metric = !metrics;
    for (; patterns && *patterns; patterns++)
        function |= pl_cli_function_matches(*patterns, law->function);
    for (; metrics && *metrics; metrics++)
        metric |= g_ascii_strcasecmp(*metrics, law->metric) == 0;
    return function && metric;
}

static GPtrArray *infer_version(const char *path, char *const *patterns, char *const *metrics,
                                GPtrArray **functions, GError **error)
{
    g_autoptr(GPtrArray) all = pl_cli_load_inputs((char *[]){ (char *)path, NULL }, metrics, error);
    if (!all || !pl_cli_keep_functions(all, patterns, error))
        return NULL;
    g_autoptr(GPtrArray) laws = pl_cli_infer_laws(all, metrics, error);
    if (!laws)
        return NULL;
    *functions = g_steal_pointer(&all);
    return pl_contracts_of_laws(laws, *functions);
}

GPtrArray *pl_cli_load_version(const char *path, char *const *patterns, char *const *metrics,
                               GPtrArray **functions, GError **error)
{
    *functions = NULL;
    /* A pipe, as from `<(git show main:app.laws)`, can be read only once, so it must be a law file. */
    gboolean regular = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    gboolean surely_laws =
        g_str_has_suffix(path, ".laws") || (!regular && g_file_test(path, G_FILE_TEST_EXISTS));
    g_autoptr(PlLawFile) file =
        surely_laws || regular ? pl_cli_load_law_file(path, surely_laws ? error : NULL) : NULL;
    if (!file)
        return surely_laws ? NULL : infer_version(path, patterns, metrics, functions, error);
    for (guint i = file->contracts->len; i--;) {
        if (!is_chosen(((PlContract *)file->contracts->pdata[i])->law, patterns, metrics))
            g_ptr_array_remove_index(file->contracts, i);
    }
    return g_ptr_array_ref(file->contracts);
}

gboolean pl_cli_save_laws(const char *path, GPtrArray *laws, const GPtrArray *functions, GError **error)
{
    g_autoptr(GPtrArray) contracts = pl_contracts_of_laws(laws, functions);
    guint dropped = 0;
    if (!pl_law_file_save(path, contracts, &dropped, error))
        return FALSE;
    pl_cli_say("wrote %u law%s to %s", contracts->len, contracts->len == 1 ? "" : "s", path);
    if (dropped)
        pl_cli_say("dropped %u that had been inferred earlier, for other functions or metrics", dropped);
    const PlContract *worst = NULL;
    for (guint i = 0; i < contracts->len; i++) {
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

GStrv pl_cli_contract_metrics(const GPtrArray *contracts)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < contracts->len; i++) {
        const char *metric = ((const PlContract *)contracts->pdata[i])->law->metric;
        if (!pl_names_have(names, metric))
            g_ptr_array_add(names, g_strdup(metric));
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

gboolean pl_cli_parse_tolerance(const char *text, double *tolerance, GError **error)
{
    *tolerance = PL_DEFAULT_TOLERANCE;
    return !text || (pl_parse_percent(text, tolerance, NULL) && *tolerance >= 0) ||
           pl_fail(error, "--tolerance takes a percentage from 0%% up, such as 10%%, not '%s'", text);
}

void pl_cli_print_json(json_t *json)
{
    json_dumpf(json, stdout, PL_JSON_FLAGS);
    putchar('\n');
    json_decref(json);
}
