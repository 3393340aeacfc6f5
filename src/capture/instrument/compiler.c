#include "capture/instrument/compiler.h"

#include "base/error.h"
#include "capture/record/installed.h"
#include "guest/wire/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define COPY_MARK "PERFLAW_IS_COPY"

struct PlCopies {
    char *folder;
    char **environment;
};

PlCopies *pl_copies_new(GError **error)
{
    g_autofree char *library = pl_preloadable_file(PL_COPIES_LIBRARY, error);
    char *folder = library ? g_dir_make_tmp("perflaw-XXXXXX", error) : NULL;
    if (!folder)
        return NULL;
    g_autofree char *preload = g_strjoin(" ", library, g_getenv("LD_PRELOAD"), NULL);
    char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, TRUE);
    environment = g_environ_setenv(environment, PL_COPIES_VARIABLE, folder, TRUE);
    /* It would file the result under the original's name and time. */
    environment = g_environ_setenv(environment, "CCACHE_DISABLE", "1", TRUE);
    return g_memdup2(&(PlCopies){ folder, environment }, sizeof(PlCopies));
}

void pl_copies_free(PlCopies *copies)
{
    g_autoptr(GDir) entries = g_dir_open(copies->folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(copies->folder, name, NULL);
        unlink(path);
    }
    rmdir(copies->folder);
    g_free(copies->folder);
    g_strfreev(copies->environment);
    g_free(copies);
}

static gboolean write_file(const char *path, const char *text, gssize length, GError **error)
{
    return g_file_set_contents_full(path, text, length, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR, error);
}

gboolean pl_copies_put(PlCopies *copies, const char *original, const char *text, gssize length,
                       GError **error)
{
    struct stat status;
    if (stat(original, &status) != 0)
        return pl_fail(error, "cannot read %s: %s", original, g_strerror(errno));
    g_autofree char *path = g_strdup_printf(PL_COPY_PATH, copies->folder, status.st_dev, status.st_ino);
    if (!write_file(path, text, length, error))
        return FALSE;
    utimensat(AT_FDCWD, path, (struct timespec[]){ status.st_atim, status.st_mtim },
              0); /* for __TIMESTAMP__ */
    return TRUE;
}

gboolean pl_copies_compile(const PlCopies *copies, char **words, char **output, char **diagnostics,
                           GError **error)
{
    int status;
    /* make's job server is reached through inherited descriptors. */
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | (output ? 0 : G_SPAWN_CHILD_INHERITS_STDIN);
    return g_spawn_sync(NULL, words, copies ? copies->environment : NULL, flags, NULL, NULL, output,
                        diagnostics, &status, error) &&
           g_spawn_check_wait_status(status, error);
}

/* 0 if it is not defined. */
static gint64 value_of(const char *macros, const char *name)
{
    g_autofree char *start = g_strdup_printf("#define %s ", name);
    const char *definition = strstr(macros, start);
    return definition ? g_ascii_strtoll(definition + strlen(start), NULL, 10) : 0;
}

/* Compilers differ in their default, and in the names of drafts. */
static char *standard_option(const char *macros)
{
    typedef struct {
        gint64 last_version;
        const char *name;
    } Standard;
    static const Standard of_c[] = {
        { 199409, "89" }, { 199901, "99" }, { 201710, "17" }, { G_MAXINT64, "2x" }
    };
    static const Standard of_cxx[] = { { 199711, "++98" }, { 201103, "++11" }, { 201402, "++14" },
                                       { 201703, "++17" }, { 202002, "++20" }, { G_MAXINT64, "++2b" } };
    gint64 cxx_version = value_of(macros, "__cplusplus");
    const Standard *standard = cxx_version ? of_cxx : of_c;
    while (standard->last_version < (cxx_version ? cxx_version : value_of(macros, "__STDC_VERSION__")))
        standard++;
    return g_strconcat("-std=", value_of(macros, "__STRICT_ANSI__") ? "c" : "gnu", standard->name, NULL);
}

/* Those that only this compiler has, such as omp.h, come after libclang's own. */
static void add_search_path(GStrvBuilder *options, const char *report)
{
    g_auto(GStrv) lines = g_strsplit(report, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *mark = g_strconcat(*line, "/stddef.h", NULL);
        if (g_str_has_prefix(*line, " /") && g_file_test(mark + 1, G_FILE_TEST_EXISTS))
            g_strv_builder_add_many(options, "-idirafter", *line + 1, NULL);
    }
}

gboolean pl_copies_ask_dialect(PlCopies *copies, const PlCompileCommand *command, guint source,
                               PlSourceDialect *dialect, GError **error)
{
    g_autofree char *name = g_path_get_basename(command->words[source]);
    g_autofree char *stand_in = g_build_filename(copies->folder, name, NULL), *macros = NULL, *report = NULL;
    g_auto(GStrv) inquiry = pl_compile_command_inquiry(command, source, stand_in);
    if (!write_file(stand_in, "", 0, error) ||
        !pl_copies_put(copies, stand_in, "#define " COPY_MARK " 1\n", -1, error))
        return FALSE;
    if (!pl_copies_compile(copies, inquiry, &macros, &report, NULL) || !value_of(macros, "__GNUC__"))
        return pl_fail(error, "%s does not answer `-E -dM` as gcc and clang do", command->words[0]);

    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    g_autofree char *standard = standard_option(macros),
                    *openmp = g_strdup_printf("-D_OPENMP=%" G_GINT64_FORMAT, value_of(macros, "_OPENMP"));
    g_strv_builder_add_many(options, "-x", value_of(macros, "__cplusplus") ? "c++" : "c", standard, "-w",
                            "-ferror-limit=0", value_of(macros, "_OPENMP") ? openmp : NULL, NULL);
    pl_compile_command_add_parsing_options(command, options);
    add_search_path(options, report);
    *dialect = (PlSourceDialect){ g_strv_builder_end(options), value_of(macros, "__cplusplus") >= 201103,
                                  value_of(macros, COPY_MARK) != 0 };
    return TRUE;
}
