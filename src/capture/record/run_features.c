#include "capture/record/run_features.h"

#include "base/numbers.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Later arguments count only towards the size of all the files. */
enum { MOST_ARGUMENTS = 24 };

static gboolean stat_descriptor(guint32 pid, int descriptor, struct stat *status)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/fd/%d", pid, descriptor);
    return stat(path, status) == 0;
}

guint64 pl_pipe_of(guint32 pid, int descriptor)
{
    struct stat status;
    return stat_descriptor(pid, descriptor, &status) && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

/* NAN unless @word names a regular file. Through /dev/stdin and its like, we would find our own. */
static double file_size(guint32 pid, const char *word)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s/%s", pid, *word == '/' ? "root" : "cwd", word);
    struct stat status;
    return !g_str_has_prefix(word, "/dev/std") && !g_str_has_prefix(word, "/dev/fd/") &&
                   stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? (double)status.st_size
               : NAN;
}

void pl_run_set_feature(PlRun *run, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isnan(value))
        pl_pairs_set(run->features, name, g_ascii_formatd(text, sizeof text, "%.15g", value));
}

void pl_run_features_read(PlRun *run, guint32 pid)
{
    double files = 0, bytes = 0;
    for (guint i = 1; i < run->argv->len; i++) {
        const char *word = run->argv->pdata[i], *value = pl_value_in_argument(word);
        double size = file_size(pid, word);
        size = isnan(size) && value != word ? file_size(pid, value) : size;
        files += !isnan(size);
        bytes += isnan(size) ? 0 : size;
        if (i > MOST_ARGUMENTS)
            continue;
        g_autofree char *name = g_strdup_printf("run.argv[%u]", i),
                        *size_name = g_strdup_printf("size(%s)", name);
        pl_run_set_feature(run, name, pl_typed_number(value));
        pl_run_set_feature(run, size_name, size);
    }
    if (files > 1)
        pl_run_set_feature(run, PL_FILES_SIZE, bytes);
    struct stat input;
    if (stat_descriptor(pid, STDIN_FILENO, &input) && S_ISREG(input.st_mode))
        pl_run_set_feature(run, PL_STDIN_SIZE, (double)input.st_size);
}
