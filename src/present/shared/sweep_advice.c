#include "present/shared/sweep_advice.h"

#include "base/names.h"
#include "base/numbers.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* The range ends at a size that is known to work. A smaller number is more likely a setting than a size. */
enum { RANGE_FACTOR = 16, LONGEST_COMMAND = 240 };

/* 0 if @run has no such feature. */
static double feature_value(const PlRun *run, const char *name)
{
    const char *text = pl_pairs_get(run->features, name);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

/* The first operand of a shell or an interpreter is the program. 0 if there is none. */
static guint place_of_script(const PlRun *run)
{
    static PlNameRegex interpreter = { .source =
                                           "^((ba|da|z)?sh|python|perl|ruby|node|lua(jit)?|java)[0-9.]*$" };
    guint place = 1;
    while (place < run->argv->len && *(const char *)run->argv->pdata[place] == '-')
        place++;
    return pl_name_fits(run->program, &interpreter) ? place : 0;
}

/* Any argument may be a script, as after `coverage run`. */
static gboolean holds_recorded_code(const PlLedger *ledger, const char *word)
{
    g_autofree char *file = g_path_get_basename(word), *start = g_strconcat(file, ":", NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->accounts);
    for (const PlAccount *account; g_hash_table_iter_next(&each, NULL, (gpointer *)&account);) {
        g_autofree char *place = account->location ? g_path_get_basename(account->location) : NULL;
        if (place && g_str_has_prefix(place, start))
            return TRUE;
    }
    return FALSE;
}

/* An output that was left from the time before has a size too. */
static gboolean has_written(const PlRun *run, const char *word)
{
    struct stat file;
    if (stat(pl_value_in_argument(word), &file) != 0)
        return FALSE;
    gint64 age_us = file.st_mtim.tv_sec * G_USEC_PER_SEC + file.st_mtim.tv_nsec / 1000 - run->started_us;
    return age_us >= 0 && (double)age_us <= run->wall_ns / 1e3;
}

/* The argument that stands for the most: a number, or the bytes of a file. 0 if none is a likely size. */
static guint largest_argument(const PlLedger *ledger, const PlRun *run, double *most, gboolean *is_file)
{
    guint largest = 0, script = place_of_script(run);
    *most = RANGE_FACTOR - 1;
    for (guint i = 1; i < run->argv->len; i++) {
        g_autofree char *name = g_strdup_printf("run.argv[%u]", i), *size = g_strdup_printf("size(%s)", name);
        double value = fmax(feature_value(run, name), feature_value(run, size));
        const char *word = run->argv->pdata[i];
        if (value > *most && i != script && !holds_recorded_code(ledger, word) && !has_written(run, word)) {
            largest = i;
            *most = value;
            *is_file = feature_value(run, size) > 0;
        }
    }
    return largest;
}

/* The command that was typed, if it handed @run its input, as gcc does to cc1; and otherwise @run. */
static const PlRun *run_to_repeat(const PlLedger *ledger, const PlRun *run)
{
    const PlRun *typed = ledger->runs->pdata[0];
    double most;
    gboolean is_file;
    guint own = largest_argument(ledger, run, &most, &is_file),
          given = largest_argument(ledger, typed, &most, &is_file);
    return own && given && g_str_equal(run->argv->pdata[own], typed->argv->pdata[given]) ? typed : run;
}

/* @run's command, with @mark for the value in the argument at @place, unless that is 0. */
static char *command_with(const PlRun *run, guint place, const char *mark)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < run->argv->len; i++) {
        const char *word = run->argv->pdata[i];
        gboolean is_marked = place && i == place;
        g_autofree char *kept =
            g_strndup(word, is_marked ? (size_t)(pl_value_in_argument(word) - word) : strlen(word));
        g_autofree char *quoted =
            is_marked && !*kept ? g_strdup("") : pl_command_line((const char *[]){ kept }, 1);
        g_string_append_printf(text, "%s%s%s", i ? " " : "", quoted, is_marked ? mark : "");
    }
    if (text->len > LONGEST_COMMAND || strchr(text->str, '\n'))
        g_string_printf(text, "%s ... %s", (const char *)run->argv->pdata[0], place ? mark : "");
    return g_strchomp(g_string_free(text, FALSE));
}

/* A glob of the files beside @path that have its ending. */
static char *files_like(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *ending = strrchr(name, '.');
    g_autofree char *each = g_strdup_printf("file=%.*s*%s", (int)(name - path), path, ending ? ending : "");
    return g_shell_quote(each);
}

char *pl_sweep_advice(const PlLedger *ledger, const PlRun *run)
{
    if (run->is_partial)
        return g_strdup(
            "Record while the load varies, and name a function with -f, to see what its time depends on.");
    run = run_to_repeat(ledger, run);
    double most;
    gboolean is_file = FALSE;
    guint place = largest_argument(ledger, run, &most, &is_file);
    gboolean reads_input = feature_value(run, PL_STDIN_SIZE) > most;
    g_autofree char *command = command_with(run, reads_input ? 0 : place, is_file ? "{file}" : "{n}");
    const char *start = run->instructions ? "perflaw run --simulate" : "perflaw run";
    if (reads_input) {
        g_autofree char *script = g_strconcat(command, " < \"$0\"", NULL), *quoted = g_shell_quote(script);
        return g_strdup_printf("Inputs of several sizes would show it:\n"
                               "  %s --each 'file=inputs/*' -- sh -c %s {file}",
                               start, quoted);
    }
    if (!place)
        return g_strdup_printf("To measure it, put {n} where the command takes the size of its job:\n"
                               "  %s --each n=1k.. -- %s",
                               start, command);
    if (!is_file)
        return g_strdup_printf("A sweep would show it:\n  %s --each n=%.0f..%.0f -- %s", start,
                               floor(most / RANGE_FACTOR), most, command);
    g_autofree char *each = files_like(pl_value_in_argument(run->argv->pdata[place]));
    return g_strdup_printf("Inputs of several sizes would show it:\n  %s --each %s -- %s", start, each,
                           command);
}
