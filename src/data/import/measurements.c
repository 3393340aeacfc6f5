#include "data/import/measurements.h"

#include "base/error.h"
#include "data/import/benchmark.h"
#include "data/import/table.h"

#include <errno.h>

/* Looks at one byte, since a pipe cannot be read twice. */
static GPtrArray *read_either(FILE *file, const char *name, char *const *metrics, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (ungetc(getc(file), file) != '{' && !g_str_has_suffix(lower, ".json"))
        return pl_table_read(file, name, metrics, error);
    GPtrArray *all = pl_benchmark_read(file, metrics, error);
    if (!all)
        g_prefix_error(error, "%s: ", name);
    return all;
}

GPtrArray *pl_measurements_load(const char *path, char *const *metrics, GError **error)
{
    if (g_str_equal(path, "-"))
        return read_either(stdin, "standard input", metrics, error);
    FILE *file = fopen(path, "re");
    if (!file) {
        pl_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    GPtrArray *all = read_either(file, path, metrics, error);
    fclose(file);
    return all;
}
