#include "base/save.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    if (g_file_set_contents(target ? target : path, bytes, size, error))
        return TRUE;
    g_prefix_error(error, "cannot write %s: ", path);
    return FALSE;
}

gboolean pl_save_text(const char *path, const char *text, GError **error)
{
    return pl_save(path, text, strlen(text), error);
}
