#include "capture/record/counters.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *pl_counters_obstacle(void)
{
    struct perf_event_attr event = {
        .size = sizeof event, .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1, .exclude_hv = 1
    };
    int descriptor = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES || errno == EPERM
                   ? "hardware counters are forbidden here; allow them with `sysctl "
                     "kernel.perf_event_paranoid=2`, or use --simulate"
                   : "this machine has no hardware counters, like many virtual ones; use --simulate, -m cpu "
                     "or -m blocks";
    struct perf_event_mmap_page *page = mmap(NULL, sizeof *page, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (page == MAP_FAILED)
        return "a counter cannot be mapped; raise kernel.perf_event_mlock_kb";
    gboolean can_read = page->cap_user_rdpmc;
    munmap(page, sizeof *page);
    return can_read ? NULL
                    : "programs may not read the counters here; write 1 to " PL_PMU_FOLDER "/cpu*/rdpmc";
}

void pl_counters_list_pmus(const char *folder, uint32_t types[PL_MAX_CORE_KINDS])
{
    g_autoptr(GDir) pmus = g_dir_open(folder, 0, NULL);
    guint count = 0;
    for (const char *name; pmus && count < PL_MAX_CORE_KINDS && (name = g_dir_read_name(pmus));) {
        g_autofree char *path = g_build_filename(folder, name, "type", NULL), *type = NULL;
        if (g_str_has_prefix(name, "cpu_") && g_file_get_contents(path, &type, NULL, NULL))
            types[count++] = g_ascii_strtoull(type, NULL, 10);
    }
}
