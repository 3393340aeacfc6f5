#include "capture/record/installed.h"

#include "base/error.h"

#include <errno.h>
#include <unistd.h>

#define FILES_FROM_SELF "../../lib/perflaw"

char *pl_installed_file(const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *folder = g_canonicalize_filename(FILES_FROM_SELF, self);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (access(path, R_OK) == 0)
        return g_steal_pointer(&path);
    pl_fail(error, "cannot read %s: %s; keep perflaw's bin and lib folders together", path,
            g_strerror(errno));
    return NULL;
}
