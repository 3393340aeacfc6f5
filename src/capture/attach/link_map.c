#include "capture/attach/link_map.h"

#include "guest/wire/resident.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* They hold the ELF headers, and nearly always the build-id. */
enum { TELLING_BYTES = 1024 };
enum { PATIENCE_US = 1000000, POLL_US = 1000 };

GArray *pl_link_map_read(const PlProcess *process, guint64 state)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(PlLink));
    struct r_debug list = { 0 };
    struct link_map map;
    pl_process_read(process, state, &list, sizeof list);
    for (guint64 address = (guint64)list.r_map;
         address && links->len < PL_MAX_OBJECTS && pl_process_read(process, address, &map, sizeof map);
         address = (guint64)map.l_next)
        g_array_append_vals(links, &(PlLink){ address, map.l_addr, (guint64)map.l_ld }, 1);
    return links;
}

void pl_link_map_await(const PlProcess *process, guint64 state)
{
    struct r_debug list;
    for (gint64 deadline = g_get_monotonic_time() + PATIENCE_US; g_get_monotonic_time() < deadline;
         g_usleep(POLL_US))
        if (!pl_process_read(process, state, &list, sizeof list) ||
            (list.r_map && list.r_state == RT_CONSISTENT))
            return;
}

/* The first page of a small file may be mapped again for its next segment. */
const PlMemoryRange *pl_link_map_file_at(const GArray *ranges, guint64 address)
{
    const PlMemoryRange *inner = pl_memory_range_at(ranges, address);
    if (!inner || *inner->path != '/')
        return NULL;
    for (const PlMemoryRange *range = inner; range >= (const PlMemoryRange *)ranges->data; range--) {
        gboolean follows_own = range > (const PlMemoryRange *)ranges->data && range[-1].end == range->start &&
                               g_str_equal(range[-1].path, inner->path) && !range[-1].file_offset;
        if (!range->file_offset && !follows_own && g_str_equal(range->path, inner->path))
            return range;
    }
    return NULL;
}

static gboolean is_source(const char *path, const PlProcess *process, const PlMemoryRange *first)
{
    guint8 in_file[TELLING_BYTES], in_memory[TELLING_BYTES];
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return FALSE;
    ssize_t size = read(file, in_file, sizeof in_file);
    close(file);
    return size > 0 && pl_process_read(process, first->start, in_memory, size) &&
           memcmp(in_file, in_memory, size) == 0;
}

char *pl_link_map_source(const PlProcess *process, const PlMemoryRange *first)
{
    g_autofree char *mapped_name = g_strdup_printf("map_files/%lx-%lx", first->start, first->end);
    g_autofree char *in_root = first->is_deleted ? NULL : pl_process_resolve(process->pid, first->path),
                    *program = pl_process_file(process->pid, "exe"),
                    *mapped = pl_process_file(process->pid, mapped_name);
    /* After chroot, the kernel gives the path from our root. Only root may open the last. */
    const char *paths[] = { in_root, first->is_deleted ? NULL : first->path, program, mapped };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (is_source(paths[i], process, first))
            return g_strdup(paths[i]);
    return NULL;
}
