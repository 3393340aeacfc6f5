#include "capture/record/installed.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FOLDER "/lib/perflaw"

char *pl_installed_file(const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    /* A part that is an executable of its own lies in that folder. */
    g_autofree char *own = g_path_get_dirname(self);
    g_autofree char *folder = g_canonicalize_filename(g_str_has_suffix(own, FOLDER) ? "." : ".." FOLDER, own);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (access(path, R_OK) == 0)
        return g_steal_pointer(&path);
    pl_fail(error, "cannot read %s: %s; keep perflaw's bin, lib and include folders together", path,
            g_strerror(errno));
    return NULL;
}

char *pl_preloadable_file(const char *name, GError **error)
{
    g_autofree char *path = pl_installed_file(name, error);
    /* The loader would split the path at these, or expand it. */
    int descriptor = path && strpbrk(path, " :$") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return descriptor < 0 ? g_steal_pointer(&path) : g_strdup_printf("/proc/%d/fd/%d", getpid(), descriptor);
}
