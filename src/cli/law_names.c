#include "cli/law_names.h"

#include "base/short_names.h"
#include "capture/inspect/demangle.h"
#include "cli/cli.h"
#include "cli/shown_names.h"
#include "data/law/contract.h"
#include "data/profile/calls.h"

enum { MOST_NAMED = 10 };

static void say_ambiguous(const char *short_name, const GPtrArray *fitting)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(fitting->len, MOST_NAMED); i++)
        g_string_append_printf(list, "\n  %s", (const char *)fitting->pdata[i]);
    if (fitting->len > MOST_NAMED)
        g_string_append_printf(list, "\n  and %u more", fitting->len - MOST_NAMED);
    pl_cli_say("'%s' in the law file fits %u functions, so it is matched with none; write one of these:%s",
               short_name, fitting->len, list->str);
}

/* NULL unless exactly one of @names has @short_name, or was called so by an earlier release. */
static const char *find_full_name(const char *short_name, const GPtrArray *names)
{
    g_autoptr(GPtrArray) fitting = pl_full_names(short_name, names);
    g_autofree char *respelt = fitting->len ? NULL : pl_name_respelt(short_name);
    guint place;
    if (respelt && g_ptr_array_find_with_equal_func((GPtrArray *)names, respelt, g_str_equal, &place))
        return names->pdata[place];
    if (fitting->len > 1)
        say_ambiguous(short_name, fitting);
    return fitting->len == 1 ? fitting->pdata[0] : NULL;
}

void pl_cli_expand_law_names(const GPtrArray *contracts, const GPtrArray *names)
{
    g_autoptr(GHashTable) full_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < names->len; i++)
        g_hash_table_insert(full_names, g_strdup(names->pdata[i]), names->pdata[i]);
    for (guint i = 0; i < contracts->len; i++) {
        PlLaw *law = ((PlContract *)contracts->pdata[i])->law;
        if (!g_hash_table_contains(full_names, law->function))
            g_hash_table_insert(full_names, g_strdup(law->function),
                                (char *)find_full_name(law->function, names));
        const char *full_name = g_hash_table_lookup(full_names, law->function);
        if (full_name && !g_str_equal(full_name, law->function)) {
            g_free(law->function);
            law->function = g_strdup(full_name);
        }
    }
    pl_cli_note_contracts(contracts);
}

void pl_cli_expand_law_names_from_calls(const GPtrArray *contracts, const GPtrArray *functions)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++)
        g_ptr_array_add(names, ((PlCalls *)functions->pdata[i])->function);
    pl_cli_expand_law_names(contracts, names);
}
