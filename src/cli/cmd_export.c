#include "base/error.h"
#include "base/save.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/sources.h"
#include "data/export/csv.h"
#include "data/profile/profile.h"
#include "present/export/graph.h"

#include <unistd.h>

/* A table with this many empty cells is too much for a spreadsheet, and mostly commas. */
enum { MANY_FOREIGN_CELLS = 10000000 };

static char *format_name, *output, *source, **patterns;

static const GOptionEntry options[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name, "The format to write (default: csv)",
      "csv|pprof|folded|callgrind" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file, not to standard output",
      "FILE" },
    { "function", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &patterns,
      "In csv, only these functions: a name or a glob", "PATTERN" },
    { "from", 0, 0, G_OPTION_ARG_STRING, &source,
      "In a profile with both, what to export (default: ample samples if folded, probes if callgrind)",
      "probes|samples" },
    { 0 },
};

/* The functions (PlStoredFunction *) that were called, and that -f chooses. */
static GPtrArray *choose_functions(const PlProfile *profile, GError **error)
{
    g_autoptr(GPtrArray) named = pl_calls_array_new();
    for (guint i = 0; i < profile->functions->len; i++) {
        const PlStoredFunction *function = profile->functions->pdata[i];
        if (function->calls)
            g_ptr_array_add(named, pl_calls_new(function->name, 0));
    }
    if (!pl_cli_keep_functions(named, patterns, error))
        return NULL;
    g_autoptr(GHashTable) kept = pl_calls_by_function(named);
    GPtrArray *functions = g_ptr_array_new();
    for (guint i = 0; i < profile->functions->len; i++) {
        PlStoredFunction *function = profile->functions->pdata[i];
        if (function->calls && g_hash_table_contains(kept, function->name))
            g_ptr_array_add(functions, function);
    }
    return functions;
}

static void warn_if_sparse(const PlCsvTable *table)
{
    if (table->foreign_cells < MANY_FOREIGN_CELLS ||
        2 * table->foreign_cells < table->rows * table->titles->len)
        return;
    g_autofree char *size = g_format_size(table->foreign_cells);
    pl_cli_say("each function has its own features, so this table of %" G_GUINT64_FORMAT
               " rows has %u columns "
               "and %s of empty cells; -f NAME gives a narrow one",
               table->rows, table->titles->len + 2, size);
}

static gboolean write_csv(FILE *out, gconstpointer path, GError **error)
{
    if (source)
        return pl_fail(error,
                       "a table holds the probes' calls; leave out --from, or choose another --format");
    pl_cli_want_from_fleets((PlMergeOptions){ .patterns = patterns });
    g_autoptr(PlProfile) profile = pl_cli_open_profile(path, error);
    g_autoptr(GPtrArray) functions = profile ? choose_functions(profile, error) : NULL;
    g_autoptr(PlCsvTable) table = functions ? pl_csv_table_new(profile, functions, error) : NULL;
    if (!table)
        return FALSE;
    warn_if_sparse(table);
    return pl_csv_table_write(table, out, error);
}

/* What the profile has of each kind, less what --from rules out. */
typedef struct {
    PlProfile *profile;
    PlGraph *probes;
    PlStacks *samples;
} Contents;

static void contents_clear(Contents *contents)
{
    pl_graph_free(contents->probes);
    pl_stacks_free(contents->samples);
    pl_profile_free(contents->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static gboolean load(Contents *contents, const char *path, GError **error)
{
    gboolean wants_probes = !source || g_ascii_strcasecmp(source, "probes") == 0;
    gboolean wants_samples = !source || g_ascii_strcasecmp(source, "samples") == 0;
    if (!wants_probes && !wants_samples)
        return pl_fail(error, "--from takes probes or samples, not '%s'", source);
    if (patterns)
        return pl_fail(error,
                       "-f chooses rows of a table; in other formats, leave it out and filter in the viewer");
    if (!(contents->profile = pl_cli_open_profile(path, error)) ||
        !(contents->samples = pl_stacks_load(contents->profile, error)) ||
        !(contents->probes = pl_graph_of_profile(contents->profile, contents->samples, error)))
        return FALSE;
    if (!wants_probes || !contents->probes->nodes->len)
        g_clear_pointer(&contents->probes, pl_graph_free);
    if (!wants_samples || !contents->samples->frames->len ||
        (contents->probes && !pl_stacks_picture_the_run(contents->samples)))
        g_clear_pointer(&contents->samples, pl_stacks_free);
    return contents->probes || contents->samples ||
           pl_fail(error,
                   wants_probes ? "%s holds no calls; `perflaw info` tells why"
                                : "%s has no samples; record it with --sample",
                   path);
}

static gboolean write_pprof(FILE *out, gconstpointer path, GError **error)
{
    g_auto(Contents) contents = { 0 };
    if (out == stdout && isatty(STDOUT_FILENO))
        return pl_fail(error, "pprof's format is binary; name a file, as in `-o profile.pb.gz`");
    return load(&contents, path, error) &&
           pl_export_pprof(out, contents.profile, contents.probes, contents.samples, error);
}

static gboolean write_folded(FILE *out, gconstpointer path, GError **error)
{
    g_auto(Contents) contents = { 0 };
    if (!load(&contents, path, error))
        return FALSE;
    g_autoptr(PlStacks) unfolded = contents.samples ? NULL : pl_graph_unfold(contents.probes);
    pl_export_folded(out, unfolded ? unfolded : contents.samples,
                     contents.samples && (source || !contents.samples->were_unasked));
    return TRUE;
}

static gboolean write_callgrind(FILE *out, gconstpointer path, GError **error)
{
    g_auto(Contents) contents = { 0 };
    if (!load(&contents, path, error))
        return FALSE;
    g_autoptr(PlGraph) sampled = contents.probes ? NULL : pl_graph_of_samples(contents.samples);
    pl_export_callgrind(out, contents.profile, sampled ? sampled : contents.probes);
    return TRUE;
}

static const struct {
    const char *name;
    PlContentWriter write;
} formats[] = {
    { "csv", write_csv },
    { "pprof", write_pprof },
    { "folded", write_folded },
    { "callgrind", write_callgrind },
};

static PlContentWriter find_exporter(GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!format_name || g_ascii_strcasecmp(format_name, formats[i].name) == 0)
            return formats[i].write;
        g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i].name);
    }
    pl_fail(error, "no format is called '%s'; choose from %s", format_name, known->str);
    return NULL;
}

static gboolean export_to_file(PlContentWriter write, const char *path, GError **error)
{
    return pl_cli_check_output("-o", output, NULL, error) && pl_save(output, write, path, error);
}

static int run(char **operands, char **program)
{
    const char *path = pl_cli_profile_operand(operands, program);
    if (!path)
        return PL_EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    PlContentWriter write = find_exporter(&error);
    if (!write || !(output && !g_str_equal(output, "-") ? export_to_file(write, path, &error)
                                                        : write(stdout, path, &error)))
        return pl_cli_fail(error);
    return PL_EXIT_OK;
}

const PlCommand pl_cmd_export = {
    .name = "export",
    .summary = "Write a profile in another tool's format",
    .operands = "[PROFILE]",
    .description =
        "Writes PROFILE, by default calls.perflaw, for another tool. The format `csv` has one stored call a "
        "row, with its costs, features and weight. The others hold the call graph: `pprof` for go tool "
        "pprof, `folded` for flamegraph.pl, and `callgrind` for callgrind_annotate.\n" PL_URL_DESCRIPTION,
    .examples = "# The calls of one function, for a spreadsheet\n"
                "perflaw export -f lookup -o lookup.csv\n"
                "# The call graph, for pprof\n"
                "perflaw export --format pprof -o profile.pb.gz",
    .options = options,
    .run = run,
};
