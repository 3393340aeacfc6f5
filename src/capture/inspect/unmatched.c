#include "capture/inspect/unmatched.h"

#include "base/suggest.h"
#include "capture/inspect/debug_advice.h"
#include "capture/inspect/functions.h"
#include "capture/inspect/source.h"
#include "capture/languages/rows.h"
#include "data/profile/run.h"

#include <string.h>

enum { SUGGESTIONS = 5 };

static char *explain_library(const GPtrArray *binaries, const PlPattern *pattern)
{
    g_autoptr(GString) loaded = g_string_new(NULL);
    for (guint i = 0; i < binaries->len; i++)
        g_string_append_printf(loaded, "%s%s", i ? ", " : "", ((const PlBinary *)binaries->pdata[i])->name);
    return g_strdup_printf("nothing called '%s' was loaded; name one of %s", pattern->library, loaded->str);
}

/* Each name, and its last part, since patterns need not be qualified. */
static char *near_names(const GPtrArray *binaries, const char *typed)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < binaries->len; i++)
        pl_functions_add_names(binaries->pdata[i], names);
    for (guint i = 0, count = names->len; i < count; i++) {
        const char *scope = g_strrstr(names->pdata[i], "::");
        if (scope && !strpbrk(scope, "(>)"))
            g_ptr_array_add(names, (char *)scope + 2);
    }
    return pl_suggest(typed, names, SUGGESTIONS);
}

static char *explain_inlined(PlBinary *binary, const PlPattern *pattern, const char *hosts)
{
    const PlToolchain *toolchain = pl_toolchain_of(binary);
    g_autofree char *quoted = pl_command_line((const char *[]){ pattern->name }, 1);
    g_autofree char *instrument =
        g_strdup_printf("build it through `perflaw instrument -f %s -- cc ...`", quoted);
    return g_strdup_printf("%s exists only inlined, into %s; probe one of those, or %s", pattern->name, hosts,
                           toolchain == pl_c.toolchain ? instrument : toolchain->no_inlining);
}

char *pl_unmatched_explain(GPtrArray *binaries, const PlPattern *pattern)
{
    g_autoptr(GPtrArray) searched = g_ptr_array_new();
    PlBinary *main = NULL;
    for (guint i = 0; i < binaries->len; i++) {
        PlBinary *binary = binaries->pdata[i];
        g_assert(binary);
        if (!pl_pattern_covers(pattern, binary))
            continue;
        g_ptr_array_add(searched, binary);
        /* After a wrapper script, the last program is the one that was meant. */
        main = !main || binary->is_program ? binary : main;
        gboolean is_runtime = !pattern->library && binaries->len > 1 && pl_binary_is_system_library(binary);
        g_autofree char *hosts = is_runtime ? NULL : pl_source_inlined_into(binary, pattern, 0);
        if (hosts)
            return explain_inlined(binary, pattern, hosts);
    }
    if (!main)
        return pattern->library ? explain_library(binaries, pattern)
                                : g_strdup("no program was probed; name its functions with -f");
    g_autofree char *advice = pl_debug_advice(main);
    if (pattern->is_for_programs_only)
        return g_strdup_printf(
            "no function of %s has a symbol to probe it by; %s, or probe a library with --library",
            main->name, advice);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "no function matches '%s' in %s%s", pattern->text, main->name,
                    searched->len > 1 ? " or its libraries" : "");
    g_autofree char *near = near_names(searched, pattern->name);
    if (near)
        g_string_append_printf(text, "; did you mean %s?", near);
    if (!pl_debug_is_whole(main))
        g_string_append_printf(text, "%s %s has %s, which may hide it; %s", near ? "" : ".", main->name,
                               pl_debug_lack(main), advice);
    else if (!near)
        g_string_append_printf(text, "; `perflaw list %s` shows them", main->path);
    return g_string_free(g_steal_pointer(&text), FALSE);
}
