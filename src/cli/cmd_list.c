#include "capture/inspect/compile.h"
#include "capture/inspect/debug.h"
#include "capture/inspect/debug_advice.h"
#include "capture/inspect/demangle.h"
#include "capture/inspect/probeable.h"
#include "capture/inspect/unmatched.h"
#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

static gboolean shows_features;

static const GOptionEntry options[] = {
    { "features", 0, 0, G_OPTION_ARG_NONE, &shows_features, "Also show what would be read at each call",
      NULL },
    { 0 },
};

static void print_features(PlBinary *binary, const PlFunction *function)
{
    g_autoptr(PlFeaturePlan) plan = pl_features_compile(binary, function, NULL, PL_FEATURE_BUDGET);
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    if (plan->location)
        printf("  at %s\n", plan->location);
    for (guint i = 0; i < plan->features->len; i++) {
        const PlFeature *feature = plan->features->pdata[i];
        if (g_hash_table_add(shown, feature->name))
            printf("    %s\n", feature->name);
    }
    if (plan->left_out)
        printf("  left out: %s; --feature reads any of them\n", plan->left_out);
}

static void print_target(PlBinary *binary, const PlTarget *target)
{
    const PlFunction *function = target->owner;
    fputs(function->name, stdout);
    if (function->symbol->name[pl_symbol_stem_length(function->symbol->name)])
        printf("  (%s)", function->symbol->name);
    if (target->refusal)
        printf("  cannot be probed: %s", target->refusal);
    else if (target->count_only)
        fputs("  can be counted but not measured: it looks at its own return address", stdout);
    putchar('\n');
    if (shows_features && !target->refusal)
        print_features(binary, function);
}

static int by_name(gconstpointer left, gconstpointer right)
{
    const PlFunction *a = ((const PlTarget *)left)->owner, *b = ((const PlTarget *)right)->owner;
    return strcmp(a->name, b->name);
}

static void warn_of_build(PlBinary *binary)
{
    g_autofree char *advice = pl_debug_advice(binary);
    if (!pl_debug_is_whole(binary))
        pl_cli_say("%s has %s, so features would be only raw registers; %s", binary->name,
                   pl_debug_lack(binary), advice);
    if (binary->is_program && !binary->has_interpreter)
        pl_cli_say("%s is statically linked, so none of these can be probed; link it without -static, or "
                   "record it with --simulate",
                   binary->name);
}

static int run(char **operands, char **program)
{
    if (!*operands || program) {
        pl_cli_say("name a program or library, as in `perflaw list ./program 'parse*'`");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *found =
        g_file_test(*operands, G_FILE_TEST_EXISTS) ? NULL : g_find_program_in_path(*operands);
    g_autoptr(PlBinary) binary = pl_binary_open(found ? found : *operands, &error);
    if (!binary)
        return pl_cli_fail(error);
    g_autoptr(GPtrArray) patterns =
        pl_patterns_new(operands[1] ? (const char *const *)operands + 1 : (const char *[]){ "*", NULL });
    for (guint i = 0; i < patterns->len; i++) {
        PlPattern *pattern = patterns->pdata[i];
        g_free(pattern->library);
        pattern->library = g_strdup("*");
    }

    pl_cli_progress("reading %s", binary->name);
    g_autoptr(GPtrArray) functions = pl_functions_match(binary, patterns);
    g_autoptr(GArray) targets = pl_probeable_targets(binary, functions);
    pl_probeable_plan_detours(binary, targets);
    g_array_sort(targets, by_name);
    pl_cli_progress_end();
    for (guint i = 0; i < targets->len; i++)
        print_target(binary, &g_array_index(targets, PlTarget, i));

    int status = PL_EXIT_OK;
    g_autoptr(GPtrArray) binaries = g_ptr_array_new();
    g_ptr_array_add(binaries, binary);
    for (guint i = 0; i < patterns->len; i++) {
        if (((PlPattern *)patterns->pdata[i])->has_matched)
            continue;
        g_autofree char *text = pl_unmatched_explain(binaries, patterns->pdata[i]);
        pl_cli_say("%s", text);
        status = PL_EXIT_FAILED;
    }
    if (status == PL_EXIT_OK)
        warn_of_build(binary);
    return status;
}

const PlCommand pl_cmd_list = {
    .name = "list",
    .summary = "List the functions of a binary that can be probed",
    .operands = "BINARY [PATTERN...]",
    .description = "Lists the functions of a program or library under the names that `perflaw record -f` "
                   "takes, and gives the reason for each that cannot be probed. A PATTERN is a name, or a "
                   "glob with * and ?. BINARY is looked for on PATH if no such file exists, and is not run.",
    .examples = "# The functions whose names start with parse\n"
                "perflaw list ./program 'parse*'\n"
                "# What a law of lookup could depend on\n"
                "perflaw list --features ./program lookup",
    .statuses = "0 On success.\n"
                "2 A pattern matched nothing, or BINARY could not be read.",
    .options = options,
    .run = run,
};
