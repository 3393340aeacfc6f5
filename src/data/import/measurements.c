#include "data/import/measurements.h"

#include "base/error.h"
#include "data/import/benchmark.h"
#include "data/import/table.h"

#include <errno.h>

/* Looks at one byte, since a pipe cannot be read twice. @path is NULL for standard input. */
static GPtrArray *read_either(FILE *file, const char *path, char *const *metrics, GError **error)
{
    const char *name = path ? path : "standard input";
    g_autofree char *lower = g_ascii_strdown(name, -1);
    GPtrArray *all = ungetc(getc(file), file) == '{' || g_str_has_suffix(lower, ".json")
                         ? pl_benchmark_read(file, path, metrics, error)
                         : pl_table_read(file, path, metrics, error);
    if (!all)
        g_prefix_error(error, "%s: ", name);
    return all;
}

GPtrArray *pl_measurements_load(const char *path, char *const *metrics, GError **error)
{
    if (g_str_equal(path, "-"))
        return read_either(stdin, NULL, metrics, error);
    FILE *file = fopen(path, "re");
    if (!file) {
        pl_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    GPtrArray *all = read_either(file, path, metrics, error);
    fclose(file);
    return all;
}
