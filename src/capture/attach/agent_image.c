#include "capture/attach/agent_image.h"

#include "base/error.h"
#include "capture/attach/x86_64/thread_block.h"
#include "capture/record/installed.h"
#include "capture/x86_64/elf_codes.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SPARE_BYTES = PL_THREAD_BLOCK_SIZE - PL_THREAD_BLOCK_SPARE };

gboolean pl_agent_image_open(PlAgentImage *image, GError **error)
{
    g_autofree char *path = pl_installed_file(PL_AGENT_FILE, error);
    if (!path || !(image->binary = pl_binary_open_bare(path, error)))
        return FALSE;
    GElf_Shdr section;
    g_autofree char *build = pl_module_build_id(image->binary->module);
    if (!build || !pl_binary_section(image->binary, PL_RESIDENT_SECTION, &section) ||
        section.sh_size != sizeof(PlResident) || image->binary->thread_block_size > SPARE_BYTES)
        return pl_fail(error, "%s does not fit this perflaw; build or install it again", path);
    image->resident = section.sh_addr;
    image->memfd_name = g_strdup_printf(PL_AGENT_MEMFD "%.16s", build);
    return TRUE;
}

void pl_agent_image_clear(PlAgentImage *image)
{
    pl_binary_free(image->binary);
    g_free(image->memfd_name);
}

gboolean pl_is_memfd(const PlMemoryRange *range, const char *name)
{
    return g_str_has_prefix(range->path, "/memfd:") &&
           g_str_has_prefix(range->path + strlen("/memfd:"), name);
}

static gboolean read_agent(const PlAgentImage *image, const PlProcess *process, guint64 bias,
                           PlMappedAgent *agent)
{
    agent->span = (PlRange){ bias, bias + image->binary->span.end };
    agent->resident_address = bias + image->resident;
    return pl_process_read(process, agent->resident_address, &agent->resident, sizeof agent->resident);
}

gboolean pl_agent_image_find(const PlAgentImage *image, const PlProcess *process, const GArray *ranges,
                             PlMappedAgent *agent)
{
    for (guint i = 0; i < ranges->len; i++) {
        const PlMemoryRange *range = &g_array_index(ranges, PlMemoryRange, i);
        if (pl_is_memfd(range, image->memfd_name) && !range->file_offset &&
            read_agent(image, process, range->start, agent) && agent->resident.is_whole)
            return TRUE;
    }
    return FALSE;
}

gboolean pl_remote_fail(const PlCaller *caller, const char *what, gint64 result, GError **error)
{
    gboolean is_filtered = pl_process_status_number(caller->tracee->tid, "Seccomp");
    const char *fix = result == -ENOMEM || result == -EAGAIN ? "raise its limits on memory with prlimit"
                      : result == -EMFILE                    ? "raise its limit on open files with prlimit"
                      : result == -ESRCH                     ? "it has ended"
                      : is_filtered ? "its seccomp filter may forbid that, so start it under perflaw instead"
                                    : "a security module may forbid that, so start it under perflaw instead";
    return pl_fail(error, "it cannot %s: %s; %s", what, g_strerror((int)-result), fix);
}

static void close_theirs(const PlCaller *caller, int descriptor)
{
    pl_remote_system_call(caller, SYS_close, PL_ARGUMENTS(descriptor));
}

/* The process must not be able to pass another file off on a recorder that has more rights. */
static gboolean is_new_memfd(int descriptor)
{
    struct stat file;
    int seals = fcntl(descriptor, F_GET_SEALS);
    return seals >= 0 && !(seals & F_SEAL_SEAL) && fstat(descriptor, &file) == 0 && !file.st_size;
}

int pl_memfd_make(const PlCaller *caller, const char *name, int *theirs, GError **error)
{
    gint64 made =
        pl_remote_system_call(caller, SYS_memfd_create,
                              PL_ARGUMENTS(pl_remote_text(caller, name), MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (made < 0) {
        pl_remote_fail(caller, "make a memfd", made, error);
        return -1;
    }
    *theirs = (int)made;
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", caller->tracee->tid, *theirs);
    int ours = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (ours >= 0 && is_new_memfd(ours) && fchmod(ours, S_IRUSR | S_IWUSR) == 0)
        return ours;
    pl_fail(error, "cannot open %s: %s; run perflaw as root", path, g_strerror(errno));
    if (ours >= 0)
        close(ours);
    close_theirs(caller, *theirs);
    return -1;
}

/* All that the file holds of the segments, each at its address. */
static GByteArray *lay_out(const PlBinary *binary)
{
    GByteArray *bytes = g_byte_array_new();
    for (guint i = 0; i < binary->image.segments->len; i++) {
        const PlSegment *segment = &g_array_index(binary->image.segments, PlSegment, i);
        guint end = bytes->len;
        g_byte_array_set_size(bytes, segment->range.start);
        if (bytes->len > end)
            memset(bytes->data + end, 0, bytes->len - end);
        g_byte_array_append(bytes, segment->bytes, segment->range.end - segment->range.start);
    }
    return bytes;
}

/* The agent's few imports are weak, and stay 0. */
static void relocate(const PlBinary *binary, GByteArray *bytes, guint64 bias)
{
    const char *tables[] = { ".rela.dyn", ".rela.plt" };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        GElf_Shdr header;
        Elf_Scn *table = pl_binary_section(binary, tables[i], &header);
        GElf_Rela entry;
        for (int k = 0; table && gelf_getrela(elf_getdata(table, NULL), k, &entry); k++) {
            unsigned type = GELF_R_TYPE(entry.r_info);
            guint64 value = type == PL_RELOCATION_RELATIVE ? bias + entry.r_addend
                            : type == PL_RELOCATION_THREAD_OFFSET
                                ? PL_THREAD_BLOCK_SPARE + (guint64)entry.r_addend
                                : 0;
            if (entry.r_offset + sizeof value <= bytes->len)
                memcpy(bytes->data + entry.r_offset, &value, sizeof value);
        }
    }
}

/* Returns the bias, or 0. The code comes from a memfd, whose name lets a later recorder find it. */
static guint64 map_code(const PlAgentImage *image, const PlCaller *caller, const guint8 *code, size_t size,
                        GError **error)
{
    int theirs, ours = pl_memfd_make(caller, image->memfd_name, &theirs, error);
    if (ours < 0)
        return 0;
    guint64 span = image->binary->span.end;
    gint64 bias = write(ours, code, size) != (ssize_t)size
                      ? -ENOMEM
                      : pl_remote_system_call(
                            caller, SYS_mmap,
                            PL_ARGUMENTS(0, span, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1));
    gint64 result = bias < 0 ? bias
                             : pl_remote_system_call(caller, SYS_mmap,
                                                     PL_ARGUMENTS(bias, size, PROT_READ | PROT_EXEC,
                                                                  MAP_PRIVATE | MAP_FIXED, theirs));
    close(ours);
    close_theirs(caller, theirs);
    if (result < 0 && bias > 0)
        pl_remote_system_call(caller, SYS_munmap, PL_ARGUMENTS(bias, span));
    return result < 0 ? (guint64)pl_remote_fail(caller, "map the agent", result, error) : (guint64)bias;
}

static gboolean has_thread_block(const PlProcess *process, const PlTracee *tracee)
{
    guint64 pointer = pl_tracee_thread_pointer(tracee), self = 0;
    return pl_process_read(process, pointer + PL_THREAD_BLOCK_SELF, &self, sizeof self) && self == pointer;
}

static gboolean check_thread_blocks(const PlStop *stop, GError **error)
{
    static const guint8 unused[SPARE_BYTES];
    guint8 spare[SPARE_BYTES];
    PL_EACH_TRACEE (tracee, stop) {
        if (pl_tracee_pc(tracee) &&
            (!has_thread_block(stop->process, tracee) ||
             !pl_process_read(stop->process, pl_tracee_thread_pointer(tracee) + PL_THREAD_BLOCK_SPARE, spare,
                              sizeof spare) ||
             memcmp(spare, unused, sizeof spare) != 0))
            return pl_fail(error,
                           "its thread %d has no control block of glibc's with room for the agent; start the "
                           "program under perflaw instead",
                           tracee->tid);
    }
    return TRUE;
}

gboolean pl_agent_image_map(const PlAgentImage *image, const PlStop *stop, const PlCaller *caller,
                            const guint64 *libc_lookups, PlMappedAgent *agent, GError **error)
{
    const PlProcess *process = stop->process;
    g_autoptr(GByteArray) bytes = lay_out(image->binary);
    guint64 data = image->binary->writable.start & -(guint64)getpagesize();
    guint64 bias = check_thread_blocks(stop, error) ? map_code(image, caller, bytes->data, data, error) : 0;
    if (!bias)
        return FALSE;
    relocate(image->binary, bytes, bias);
    memcpy(bytes->data + image->resident + offsetof(PlResident, spare_code), &caller->code,
           sizeof caller->code);
    return (pl_process_write(process, bias + data, bytes->data + data, bytes->len - data) &&
            read_agent(image, process, bias, agent) &&
            pl_process_write(process, (guint64)agent->resident.libc_lookups, libc_lookups,
                             PL_LOOKUP_COUNT * sizeof *libc_lookups) &&
            pl_process_write(process, agent->resident_address + offsetof(PlResident, is_whole),
                             &(guint64){ TRUE }, sizeof(guint64))) ||
           pl_fail(error, "its memory cannot be written: %s", g_strerror(errno));
}

void pl_agent_image_reset_threads(const PlAgentImage *image, const PlStop *stop, const PlMappedAgent *agent)
{
    guint8 first_values[SPARE_BYTES] = { 0 };
    GElf_Shdr section;
    if (!pl_binary_section(image->binary, ".tdata", &section) ||
        !pl_process_read(stop->process, agent->span.start + section.sh_addr, first_values, section.sh_size))
        return;
    PL_EACH_TRACEE (tracee, stop)
        if (pl_tracee_pc(tracee) && has_thread_block(stop->process, tracee))
            pl_process_write(stop->process, pl_tracee_thread_pointer(tracee) + PL_THREAD_BLOCK_SPARE,
                             first_values, sizeof first_values);
}
