#include "data/import/measurements.h"

#include "base/error.h"
#include "data/import/benchmark.h"
#include "data/import/table.h"

#include <errno.h>

enum { FIRST_LOOK_BYTES = 1 << 16, MOST_RESULTS_BYTES = 1 << 30 };

/* Appends to @text until it has @size bytes, or the file ends. */
static gboolean read_up_to(FILE *file, GString *text, size_t size, GError **error)
{
    char block[FIRST_LOOK_BYTES];
    for (size_t added = 1; added && text->len < size; g_string_append_len(text, block, (gssize)added))
        added = fread(block, 1, sizeof block, file);
    return !ferror(file) || pl_fail(error, "%s", g_strerror(errno));
}

/* A pipe cannot be read twice, so what was looked at is handed on. @path is NULL for standard input. */
static GPtrArray *read_either(FILE *file, const char *path, char *const *metrics, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *lower = g_ascii_strdown(path ? path : "", -1);
    if (!read_up_to(file, text, FIRST_LOOK_BYTES, error))
        return NULL;
    if (!g_str_has_suffix(lower, ".json") && !pl_benchmark_sniff(text, metrics))
        return pl_table_read(file, text, path, metrics, error);
    if (!read_up_to(file, text, MOST_RESULTS_BYTES, error) ||
        (text->len >= MOST_RESULTS_BYTES &&
         !pl_fail(error, "a benchmark's results may be up to 1 GiB; give them as a CSV table")))
        return NULL;
    return pl_benchmark_read(text, path, metrics, error);
}

GPtrArray *pl_measurements_load(const char *path, char *const *metrics, GError **error)
{
    gboolean is_piped = g_str_equal(path, "-");
    FILE *file = is_piped ? stdin : fopen(path, "re");
    if (!file) {
        pl_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    GPtrArray *all = !is_piped && g_file_test(path, G_FILE_TEST_IS_DIR)
                         ? pl_benchmark_read_folder(path, error)
                         : read_either(file, is_piped ? NULL : path, metrics, error);
    if (!is_piped)
        fclose(file);
    if (!all)
        g_prefix_error(error, "%s: ", is_piped ? "standard input" : path);
    return all;
}
