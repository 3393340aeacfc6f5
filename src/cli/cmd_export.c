#include "base/error.h"
#include "base/save.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "formats/export_csv.h"
#include "profile/profile.h"

#include <stdlib.h>

static char *format_name, *output, **patterns;

static const GOptionEntry options[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name, "csv (the default)", "FORMAT" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file, not to standard output",
      "FILE" },
    { "function", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &patterns,
      "In csv, only these functions: a name or a glob", "PATTERN" },
    { 0 },
};

static gboolean write_csv(FILE *out, const char *path, GError **error)
{
    g_autoptr(GPtrArray) all = pl_profile_load_calls(path, error);
    if (!all || !pl_cli_keep_functions(all, patterns, error))
        return FALSE;
    pl_export_csv(out, all);
    return TRUE;
}

typedef gboolean (*Exporter)(FILE *out, const char *path, GError **error);

static const struct {
    const char *name;
    Exporter write;
} formats[] = {
    { "csv", write_csv },
};

static Exporter find_exporter(GError **error)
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

static gboolean export_to_file(Exporter write, const char *path, GError **error)
{
    if (pl_profile_sniff(output))
        return pl_fail(error, "%s is a profile, and would be lost; name another file with -o", output);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    gboolean is_written = write(out, path, error);
    fclose(out);
    return is_written && pl_save(output, bytes, size, error);
}

static int run(char **operands, char **program)
{
    const char *path = pl_cli_profile_operand(operands, program);
    if (!path)
        return PL_EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    Exporter write = find_exporter(&error);
    if (!write || !(output ? export_to_file(write, path, &error) : write(stdout, path, &error)))
        return pl_cli_fail(error);
    return PL_EXIT_OK;
}

const PlCommand pl_cmd_export = {
    .name = "export",
    .summary = "Write a profile in another tool's format",
    .operands = "[PROFILE]",
    .options = options,
    .run = run,
};
