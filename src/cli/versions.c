#include "cli/versions.h"

#include "analysis/check/check.h"
#include "base/arrays.h"
#include "base/names.h"
#include "cli/contracts.h"
#include "cli/inputs.h"
#include "cli/laws.h"
#include "data/import/table.h"

void pl_side_clear(PlSide *side)
{
    g_clear_pointer(&side->contracts, g_ptr_array_unref);
    g_clear_pointer(&side->functions, g_ptr_array_unref);
}

static PlLaw *law_at(const PlSide *side, guint index)
{
    return ((const PlContract *)side->contracts->pdata[index])->law;
}

gboolean pl_side_load_laws(PlSide *side, const char *path, char *const *metrics, GError **error)
{
    /* A pipe, as from `<(git show main:app.laws)`, can be read only once, so it must be a law file. */
    gboolean regular = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    gboolean surely_laws =
        g_str_has_suffix(path, ".laws") || (!regular && g_file_test(path, G_FILE_TEST_EXISTS));
    g_autoptr(PlLawFile) file =
        surely_laws || regular ? pl_cli_load_law_file(path, surely_laws ? error : NULL) : NULL;
    if (!file)
        return !surely_laws;
    side->contracts = g_ptr_array_ref(file->contracts);
    g_autofree gboolean *kept = g_new(gboolean, side->contracts->len);
    for (guint i = 0; i < side->contracts->len; i++)
        kept[i] = pl_cli_wants_metric(metrics, law_at(side, i)->metric);
    pl_array_keep(side->contracts, kept);
    return TRUE;
}

gboolean pl_side_load_calls(PlSide *side, char *const *paths, char *const *metrics, const PlSide *other,
                            GError **error)
{
    if (side->contracts)
        return TRUE;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; other->contracts && i < other->contracts->len; i++)
        g_ptr_array_add(known, law_at(other, i)->metric);
    pl_names_drop_repeats(known);
    g_ptr_array_add(known, NULL);
    side->functions = pl_cli_load_inputs(paths, metrics ? metrics : (char **)known->pdata, error);
    return side->functions != NULL;
}

/* Where the side keeps the name of each of its laws' or calls' function. */
static char **name_at(const PlSide *side, guint index)
{
    return side->functions ? &((PlCalls *)side->functions->pdata[index])->function
                           : &law_at(side, index)->function;
}

static guint name_count(const PlSide *side)
{
    return side->functions ? side->functions->len : side->contracts->len;
}

/* NULL if it has none or several. */
static const char *only_function(const PlSide *side)
{
    for (guint i = 1; i < name_count(side); i++) {
        if (!g_str_equal(*name_at(side, i), *name_at(side, 0)))
            return NULL;
    }
    return name_count(side) ? *name_at(side, 0) : NULL;
}

static gboolean keep_functions(PlSide *side, char *const *patterns, GError **error)
{
    if (side->functions)
        return pl_cli_keep_functions(side->functions, patterns, error);
    g_autofree gboolean *kept = g_new(gboolean, side->contracts->len);
    for (guint i = 0; i < side->contracts->len; i++)
        kept[i] = pl_function_is_chosen(patterns, law_at(side, i)->function);
    pl_array_keep(side->contracts, kept);
    return TRUE;
}

gboolean pl_sides_match(PlSide *old, PlSide *new, char *const *patterns, GError **error)
{
    gboolean old_is_nameless = g_strcmp0(only_function(old), PL_TABLE_FUNCTION) == 0;
    PlSide *first = old_is_nameless ? new : old, *second = old_is_nameless ? old : new;
    if (!keep_functions(first, patterns, error))
        return FALSE;
    const char *function = only_function(first);
    if (function && g_strcmp0(only_function(second), PL_TABLE_FUNCTION) == 0) {
        for (guint i = 0; i < name_count(second); i++) {
            g_free(*name_at(second, i));
            *name_at(second, i) = g_strdup(function);
        }
    }
    return keep_functions(second, patterns, error);
}

gboolean pl_side_infer(PlSide *side, char *const *metrics, GError **error)
{
    g_autoptr(GPtrArray) laws = side->contracts ? NULL : pl_cli_infer_laws(side->functions, metrics, error);
    if (laws)
        side->contracts = pl_contracts_of_laws(laws, side->functions);
    return side->contracts != NULL;
}
