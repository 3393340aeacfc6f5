#include "capture/doctor/examined_file.h"

#include "base/error.h"
#include "capture/inspect/debug_advice.h"
#include "capture/inspect/probeable.h"
#include "capture/inspect/region_marker.h"
#include "capture/inspect/source.h"
#include "capture/record/child.h"
#include "capture/record/extensions.h"
#include "capture/record/instrumented.h"
#include "capture/simulate/valgrind.h"

#include <stdio.h>

enum { MOST_FIRST_LINE = 256, MOST_EXAMINED = 64 };

/* The command that runs the script at @path, or NULL if it is no script. */
static char *interpreter_of(const char *path)
{
    char line[MOST_FIRST_LINE] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    gboolean has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    if (!has_line || !g_str_has_prefix(line, "#!")) {
        const PlLanguage *language = pl_language_of_script(path, line);
        return language ? g_strdup(language->interpreter->command) : NULL;
    }
    g_auto(GStrv) words = g_strsplit_set(line + 2, " \t\r\n", -1);
    for (char **word = words; *word; word++)
        if (**word && **word != '-' && !g_str_has_suffix(*word, "/env"))
            return g_strdup(*word);
    return NULL;
}

PlExaminedFile *pl_examined_file_open(const char *name, GError **error)
{
    g_autoptr(PlExaminedFile) examined = g_new0(PlExaminedFile, 1);
    char *found = g_file_test(name, G_FILE_TEST_EXISTS) ? NULL : g_find_program_in_path(name);
    examined->path = found ? found : g_strdup(name);
    g_autofree char *command = interpreter_of(examined->path);
    g_autofree char *program = command ? g_find_program_in_path(command) : g_strdup(examined->path);
    if (!program) {
        pl_fail(error, "%s is a script for %s, which is not installed", name, command);
        return NULL;
    }
    examined->is_script = command != NULL;
    if (!(examined->binary = pl_binary_open(program, error)))
        return NULL;
    gboolean is_foreign;
    g_autofree char *absolute = g_canonicalize_filename(program, NULL);
    examined->obstacle = pl_child_obstacle(absolute, &is_foreign);
    return g_steal_pointer(&examined);
}

void pl_examined_file_free(PlExaminedFile *examined)
{
    if (!examined)
        return;
    g_free(examined->path);
    g_free(examined->obstacle);
    pl_binary_free(examined->binary);
    g_free(examined);
}

/* Works, unless the agent cannot be loaded or @lack says what is missing. */
static PlSuitability with_agent(const PlExaminedFile *examined, const char *lack)
{
    const char *reason = examined->obstacle ? examined->obstacle : lack;
    return (PlSuitability){ !reason, g_strdup(reason) };
}

/* Judged on functions from all over the binary, since a few files are often built without optimisation. */
static gboolean is_unoptimised(PlDebug *debug, const GPtrArray *functions)
{
    int balance = 0;
    for (guint i = 0; i < functions->len; i += 1 + functions->len / MOST_EXAMINED) {
        Dwarf_Die function;
        if (pl_debug_function(debug, ((const PlFunction *)functions->pdata[i])->code.start, &function))
            balance += pl_source_is_unoptimised(&function) ? 1 : -1;
    }
    return balance > 0;
}

PlSuitability pl_examine_patching(const PlExaminedFile *examined)
{
    PlBinary *binary = examined->binary;
    if (examined->obstacle || binary->hazard)
        return with_agent(examined, binary->hazard);
    g_autoptr(GPtrArray) patterns = pl_patterns_new((const char *[]){ "*@*", NULL });
    g_autoptr(GPtrArray) functions = pl_functions_match(binary, patterns);
    g_autoptr(GArray) targets = pl_probeable_targets(binary, functions);
    pl_detours_plan(&binary->image, targets);
    guint probeable = 0;
    for (guint i = 0; i < targets->len; i++)
        probeable += !g_array_index(targets, PlTarget, i).refusal;

    GString *detail = g_string_new(NULL);
    g_string_printf(detail, "%u of %u named functions can be probed", probeable, targets->len);
    if (examined->is_script)
        g_string_append_printf(detail, ", all of them %s's and none the script's", binary->name);
    g_autofree char *advice = pl_debug_is_whole(binary) ? NULL : pl_debug_advice(binary);
    if (advice)
        g_string_append_printf(detail, "; with %s, features are raw registers; %s", pl_debug_lack(binary),
                               advice);
    else if (is_unoptimised(binary->debug, functions))
        g_string_append(detail, "; it was built with -O0, so its laws will mislead; build it as you ship it");
    return (PlSuitability){ probeable > 0, g_string_free(detail, FALSE) };
}

PlSuitability pl_examine_regions(const PlExaminedFile *examined)
{
    gboolean has_header = pl_region_marker_section(examined->binary).end != 0;
    return with_agent(examined,
                      has_header ? NULL : "it was built without perflaw.h, though its libraries may use it");
}

PlSuitability pl_examine_source(const PlExaminedFile *examined)
{
    g_autoptr(GHashTable) regions = pl_instrumented_regions(examined->binary);
    return with_agent(examined,
                      g_hash_table_size(regions) ? NULL : "it was not built through `perflaw instrument`");
}

PlSuitability pl_examine_blocks(const PlExaminedFile *examined)
{
    gboolean counts = pl_symbols_named(examined->binary->functions, "__sanitizer_cov_trace_pc") != NULL;
    return with_agent(examined, counts ? NULL : "it was built without perflaw-blocks");
}

PlSuitability pl_examine_interpreter(const PlExaminedFile *examined, const PlLanguage *language)
{
    g_autofree char *lack =
        g_strdup_printf("it is neither %s nor a %s script", language->name, language->name);
    return with_agent(examined, pl_language_interpreted_by(examined->binary) == language ? NULL : lack);
}

PlSuitability pl_examine_sampling(const PlExaminedFile *examined)
{
    if (pl_child_gains_rights(examined->binary->path))
        return with_agent(examined, NULL);
    const char *detail = examined->is_script ? "it shows the interpreter's functions, not the script's"
                         : !pl_debug_of(examined->binary)
                             ? "with no debug information, inlined and static functions may go unnamed"
                             : NULL;
    return (PlSuitability){ TRUE, g_strdup(detail) };
}

PlSuitability pl_examine_simulation(const PlExaminedFile *examined)
{
    const char *obstacle = pl_valgrind_obstacle(examined->binary->path);
    const char *detail =
        examined->is_script ? "it shows the interpreter's functions, not the script's" : NULL;
    return (PlSuitability){ !obstacle, g_strdup(obstacle ? obstacle : detail) };
}

PlSuitability pl_examine_counters(const PlExaminedFile *examined)
{
    return with_agent(examined, NULL);
}
