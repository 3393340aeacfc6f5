#include "base/save.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

gboolean pl_is_stream(const char *path)
{
    /* These lead to a regular file when output is redirected, and that file must not be replaced. */
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/") ||
           (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

static gboolean fail_to_write(const char *path, GError **error)
{
    return pl_fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

/* Closes @out, which is NULL if it could not be opened. */
static gboolean fill(FILE *out, gboolean must_sync, const char *path, PlContentWriter write,
                     gconstpointer data, GError **error)
{
    if (!out)
        return fail_to_write(path, error);
    gboolean is_written = write(out, data, error);
    if (is_written && (fflush(out) != 0 || ferror(out) || (must_sync && fsync(fileno(out)) != 0)))
        is_written = fail_to_write(path, error);
    return fclose(out) != 0 && is_written ? fail_to_write(path, error) : is_written;
}

gboolean pl_save(const char *path, PlContentWriter write, gconstpointer data, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    /* A link to nothing is written through, since renaming onto it would destroy the link. */
    if (pl_is_stream(path) || (!target && g_file_test(path, G_FILE_TEST_IS_SYMLINK))) {
        fflush(NULL);
        return fill(fopen(path, "ae"), FALSE, path, write, data, error);
    }
    struct stat old;
    gboolean existed = target && stat(target, &old) == 0;
    mode_t mode = existed ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    g_autofree char *partial = g_strconcat(target ? target : path, ".partial-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, (int)mode);
    if (descriptor < 0)
        return fail_to_write(path, error);
    /* The umask has had its say in the new file. Some file systems have no modes, so failure is no fault. */
    if (existed)
        fchmod(descriptor, mode);
    /* Without a sync, a crash could leave neither the old contents nor the new. */
    gboolean is_saved = fill(fdopen(descriptor, "w"), existed && old.st_size, path, write, data, error) &&
                        (rename(partial, target ? target : path) == 0 || fail_to_write(path, error));
    if (!is_saved)
        unlink(partial);
    return is_saved;
}

static gboolean write_text(FILE *out, gconstpointer text, G_GNUC_UNUSED GError **error)
{
    fputs(text, out);
    return TRUE;
}

gboolean pl_save_text(const char *path, const char *text, GError **error)
{
    return pl_save(path, write_text, text, error);
}
