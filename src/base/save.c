#include "base/save.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

gboolean pl_save_text(const char *path, const char *text, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        FILE *stream = fopen(path, "we");
        gboolean written = stream && fputs(text, stream) >= 0;
        if ((stream && fclose(stream) != 0) || !written)
            return pl_fail(error, "cannot write %s: %s", path, g_strerror(errno));
        return TRUE;
    }
    g_autofree char *target = realpath(path, NULL);
    if (g_file_set_contents(target ? target : path, text, -1, error))
        return TRUE;
    g_prefix_error(error, "cannot write %s: ", path);
    return FALSE;
}
