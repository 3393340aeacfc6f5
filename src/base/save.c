#include "base/save.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL ".partial-"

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

/* A file has a name of ours only while signals wait. Returns the mask to restore. */
static sigset_t hold_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

/* A file beside @target that has no name, so that nothing is left if the process is killed. */
static int open_unnamed(const char *target, mode_t mode)
{
    g_autofree char *folder = g_path_get_dirname(target);
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (file >= 0)
        return file;
    /* Some file systems, such as NFS, have no O_TMPFILE. */
    g_autofree char *name = g_strconcat(target, PARTIAL "XXXXXX", NULL);
    sigset_t before = hold_signals();
    file = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, (int)mode);
    if (file >= 0)
        unlink(name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return file;
}

/* These two give the contents of the unnamed @file a name beside @target, and return it, or else NULL. */
static char *link_beside(int file, const char *target)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file);
    g_autofree char *name = g_strdup_printf("%s" PARTIAL "%06x", target, g_random_int() & 0xffffff);
    return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? g_steal_pointer(&name) : NULL;
}

static char *copy_beside(int file, const char *target, gboolean must_sync)
{
    struct stat source;
    g_autofree char *name = g_strconcat(target, PARTIAL "XXXXXX", NULL);
    int copy = fstat(file, &source) == 0 ? g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    if (copy < 0)
        return NULL;
    fchmod(copy, source.st_mode & ACCESSPERMS);
    off_t done = 0;
    while (done < source.st_size && sendfile(copy, file, &done, (size_t)(source.st_size - done)) > 0)
        continue;
    gboolean is_whole = done == source.st_size && (!must_sync || fsync(copy) == 0);
    if (close(copy) == 0 && is_whole)
        return g_steal_pointer(&name);
    unlink(name);
    return NULL;
}

/* linkat() replaces nothing, so a second name is needed to rename from. It fails without /proc or O_TMPFILE.
 */
static gboolean put_in_place(int file, const char *target, gboolean must_sync)
{
    sigset_t before = hold_signals();
    g_autofree char *partial = link_beside(file, target);
    if (!partial)
        partial = copy_beside(file, target, must_sync);
    gboolean is_placed = partial && rename(partial, target) == 0;
    if (partial && !is_placed)
        unlink(partial);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_placed;
}

gboolean pl_save(const char *path, PlContentWriter write, gconstpointer data, GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    /* A link to nothing is written through, since renaming onto it would destroy the link. */
    if (pl_is_stream(path) || (!resolved && g_file_test(path, G_FILE_TEST_IS_SYMLINK))) {
        fflush(NULL);
        return fill(fopen(path, "ae"), FALSE, path, write, data, error);
    }
    const char *target = resolved ? resolved : path;
    struct stat old;
    gboolean existed = resolved && stat(resolved, &old) == 0;
    mode_t mode = existed ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    int file = open_unnamed(target, mode);
    if (file < 0)
        return fail_to_write(path, error);
    /* The umask has had its say in the new file. Some file systems have no modes, so failure is no fault. */
    if (existed)
        fchmod(file, mode);
    /* Without a sync, a crash could leave neither the old contents nor the new. */
    gboolean must_sync = existed && old.st_size;
    int stream = fcntl(file, F_DUPFD_CLOEXEC, 0);
    gboolean is_saved = fill(stream < 0 ? NULL : fdopen(stream, "w"), must_sync, path, write, data, error) &&
                        (put_in_place(file, target, must_sync) || fail_to_write(path, error));
    close(file);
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
