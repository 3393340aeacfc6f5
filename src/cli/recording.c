#include "cli/recording.h"

#include "base/error.h"
#include "capture/record/metric_names.h"
#include "cli/cli.h"
#include "cli/inputs.h"

#include <string.h>
#include <unistd.h>

enum { MOST_EVERY = 1000000000, MOST_KEEP = 100000000 };

static char **patterns, **metric_lists, **features, **libraries, **labels;
static PlSweepRequest sweep;
static const PlRotationOptions *rotation;
static char *every, *keep, *output, *pid;
static void (*written_early)(const char *path);
static gboolean exact_counts, native, careful, samples, no_samples, simulates, no_sizes;

const GOptionEntry pl_recording_options[] = {
    { "function", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns,
      "Probe these functions: a name or a glob, then perhaps @LIBRARY (default: the whole program)",
      "PATTERN" },
    { "metrics", 'm', 0, G_OPTION_ARG_STRING_ARRAY, &metric_lists,
      "What to measure (default: time, or instructions with --simulate)", "METRIC,..." },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
      "The profile to write (default: " PL_DEFAULT_PROFILE ")", "PROFILE" },
    PL_EACH_OPTION(&sweep.each),
    { "pid", 'p', 0, G_OPTION_ARG_STRING, &pid, "Attach to this running process, in place of a command",
      "PID" },
    { "for", 0, 0, G_OPTION_ARG_STRING, &sweep.budget,
      "Stop recording after this long. With --each: how long to go on refining (default: 60s)", "TIME" },
    { "every", 0, 0, G_OPTION_ARG_STRING, &every,
      "Measure one call in N (default: auto, within 1% of the time)", "N|auto" },
    { "keep", 0, 0, G_OPTION_ARG_STRING, &keep, "Store at most N calls of a function (default: 4096)",
      "N|all" },
    { "feature", 0, 0, G_OPTION_ARG_STRING_ARRAY, &features, "Also read this, as in '((Node *)p).size'",
      "PATH" },
    PL_LABEL_OPTION(&labels),
    { "library", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &libraries, "With no -f, also probe these libraries",
      "GLOB" },
    { "exact-counts", 0, 0, G_OPTION_ARG_NONE, &exact_counts, "With no -f, keep counting tiny hot functions",
      NULL },
    { "native", 0, 0, G_OPTION_ARG_NONE, &native,
      "Record an interpreter's own functions, and not those of its script", NULL },
    { "sample", 0, 0, G_OPTION_ARG_NONE, &samples,
      "Sample the stacks all the time, with source lines, even where nothing can be probed", NULL },
    { "no-sample", 0, 0, G_OPTION_ARG_NONE, &no_samples, "Take no samples; times are then less exact", NULL },
    { "careful", 0, 0, G_OPTION_ARG_NONE, &careful,
      "Read memory only through the kernel, for programs that bypass libc", NULL },
    PL_SIMULATE_OPTION(&simulates),
    { "no-sizes", 0, 0, G_OPTION_ARG_NONE, &no_sizes, "With --simulate, only count, which is faster", NULL },
    { 0 },
};

/* `check` may record one program many times. */
static void warn(const char *text)
{
    static GHashTable *said;
    said = said ? said : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_add(said, g_strdup(text)))
        pl_cli_say("%s", text);
}

static void show_progress(const char *text)
{
    if (text)
        pl_cli_progress("%s", text);
    else
        pl_cli_progress_end();
}

static gboolean check_labels(const char *const *labels_given, GError **error)
{
    for (const char *const *label = labels_given; label && *label; label++) {
        g_autofree char *shown = g_utf8_make_valid(*label, -1);
        if (**label == '=' || !strchr(*label, '=') || !g_str_equal(shown, *label))
            return pl_fail(error, "--label takes KEY=VALUE in UTF-8, such as build=7, not '%s'", shown);
    }
    return TRUE;
}

gboolean pl_cli_record(PlRecordOptions options, PlSweepRequest request, int *status)
{
    options.warn = warn;
    options.progress = show_progress;
    options.shows_calls = !isatty(STDOUT_FILENO); /* A status line would garble the program's own output. */
    g_autoptr(GError) error = NULL;
    *status = PL_STATUS_FAILED;
    if (check_labels(options.labels, &error) && pl_cli_record_sweep(options, request, status, &error))
        return TRUE;
    pl_cli_fail(error);
    return FALSE;
}

gboolean pl_cli_parse_metrics(char *const *lists, gboolean is_simulated, guint32 *metrics, GError **error)
{
    g_auto(GStrv) names = pl_cli_split_names(lists);
    *metrics = names && *names ? 0 : PL_METRIC_BIT(is_simulated ? PL_METRIC_INSTRUCTIONS : PL_METRIC_TIME);
    for (char **name = names; name && *name; name++) {
        PlMetric metric;
        /* Marked loops always have their turns, beside the rest. */
        if (pl_metric_find(g_ascii_strcasecmp(*name, "loop_turns") == 0 ? "time" : *name, &metric)) {
            *metrics |= PL_METRIC_BIT(metric);
            continue;
        }
        g_autoptr(GString) known = g_string_new(NULL);
        for (metric = 0; metric < PL_METRIC_COUNT; metric++)
            g_string_append_printf(known, "%s%s", metric ? ", " : "", pl_metric_name(metric));
        return pl_fail(error, "no metric is called '%s'; choose from %s", *name, known->str);
    }
    return TRUE;
}

/* Leaves @count as it is if @text is NULL, and sets it to @word_count if @text is @word. */
static gboolean parse_count(const char *option, const char *text, const char *word, guint64 word_count,
                            guint64 most, guint64 *count, GError **error)
{
    if (text && g_ascii_strcasecmp(text, word) == 0)
        *count = word_count;
    else if (text && !g_ascii_string_to_unsigned(text, 10, 1, most, count, NULL))
        return pl_fail(error, "%s takes '%s' or a number from 1 to %" G_GUINT64_FORMAT ", not '%s'", option,
                       word, most, text);
    return TRUE;
}

static gboolean parse_pid(gboolean has_command, int *number, GError **error)
{
    guint64 value = 0;
    if (pid && !g_ascii_string_to_unsigned(g_strstrip(pid), 10, 1, G_MAXINT, &value, NULL))
        return pl_fail(error, "-p takes the id of one process, as `pgrep -n NAME` prints it, not '%s'", pid);
    *number = (int)value;
    if (pid && has_command)
        return pl_fail(error,
                       "-p attaches to one process that is running already; leave out the command, or -p");
    if (pid && (simulates || sweep.each))
        return pl_fail(error, "%s must start the program itself; leave out -p, and name the command",
                       simulates ? "--simulate" : "--each");
    return TRUE;
}

static gboolean check_words(char **operands, char **command, GError **error)
{
    if (command && *operands)
        return pl_fail(error, "'%s' is no option; name a function as in `-f %s`", *operands, *operands);
    if (!pid && (command ? !*command : !*operands))
        return pl_fail(
            error, "name the command to record, as in `%s -f FUNCTION -- ./program`, or a process with -p",
            g_get_prgname());
    for (char **pattern = patterns; pattern && *pattern; pattern++)
        if (!**pattern || **pattern == '@' || !g_utf8_validate(*pattern, -1, NULL))
            return pl_fail(error, "-f needs a function's name or a glob, such as '*%s'",
                           **pattern == '@' ? *pattern : "");
    if (samples && no_samples)
        return pl_fail(error, "--sample and --no-sample contradict each other; leave one out");
    if (simulates ? samples : no_sizes)
        return pl_fail(error, simulates ? "--simulate counts all, and takes no samples; leave out --sample"
                                        : "--no-sizes goes with --simulate; add that, or leave it out");
    if (patterns && libraries)
        return pl_fail(error, "--library widens a recording with no -f; with -f, add `-f '*@%s'`",
                       *libraries);
    return TRUE;
}

void pl_cli_set_rotation(const PlRotationOptions *options)
{
    rotation = options;
}

void pl_cli_on_early_profile(void (*report)(const char *path))
{
    written_early = report;
}

gboolean pl_cli_record_as_told(char **operands, char **command, const char **path, int *status)
{
    PlRecordOptions options = {
        .command = command ? command : operands,
        .path = *path = output ? output : PL_DEFAULT_PROFILE,
        .rotation = rotation,
        .written_early = written_early,
        .patterns = (const char *const *)patterns,
        .libraries = (const char *const *)libraries,
        .features = (const char *const *)features,
        .labels = (const char *const *)labels,
        .exact_counts = exact_counts,
        .native = native,
        .careful = careful,
        .simulates = simulates,
        .no_sizes = no_sizes,
        .sampling = samples      ? PL_SAMPLING_IN_FULL
                    : no_samples ? PL_SAMPLING_OFF
                                 : PL_SAMPLING_IF_ALLOWED,
    };
    guint64 gap = 0;
    g_autoptr(GError) error = NULL;
    if (!check_words(operands, command, &error) ||
        !parse_pid(*options.command != NULL, &options.pid, &error) ||
        !pl_cli_parse_metrics(metric_lists, simulates, &options.metrics, &error) ||
        !parse_count("--every", every, "auto", 0, MOST_EVERY, &gap, &error) ||
        !parse_count("--keep", keep, "all", PL_KEEP_ALL, MOST_KEEP, &options.keep, &error)) {
        pl_cli_fail(error);
        *status = PL_STATUS_FAILED;
        return FALSE;
    }
    options.every = gap;
    return pl_cli_record(options, sweep, status);
}
