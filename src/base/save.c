#include "base/save.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

gboolean pl_is_stream(const char *path)
{
    /* These lead to a regular file when output is redirected, and that file must not be replaced. */
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/") ||
           (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

gboolean pl_save(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    /* A link to nothing is written through, since renaming onto it would destroy the link. */
    if (pl_is_stream(path) || (!target && g_file_test(path, G_FILE_TEST_IS_SYMLINK))) {
        fflush(NULL);
        FILE *stream = fopen(path, "ae");
        gboolean written = stream && fwrite(bytes, 1, size, stream) == size;
        if ((stream && fclose(stream) != 0) || !written)
            return pl_fail(error, "cannot write %s: %s", path, g_strerror(errno));
        return TRUE;
    }
    struct stat old;
    gboolean existed = target && stat(target, &old) == 0;
    mode_t mode = existed ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    if (!g_file_set_contents_full(target ? target : path, bytes, (gssize)size,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                  (int)mode, error)) {
        g_prefix_error(error, "cannot write %s: ", path);
        return FALSE;
    }
    /* The umask has had its say in the new file. Some file systems have no modes, so failure is no fault. */
    if (existed)
        chmod(target, mode);
    return TRUE;
}

gboolean pl_save_text(const char *path, const char *text, GError **error)
{
    return pl_save(path, text, strlen(text), error);
}
