#include "capture/attach/process.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define DELETED " (deleted)"

gboolean pl_process_open(PlProcess *process, pid_t pid)
{
    g_autofree char *path = pl_process_file(pid, "mem");
    *process = (PlProcess){ .pid = pid, .known_address = pl_process_auxiliary(pid, AT_PHDR) };
    process->memory = open(path, O_RDWR | O_CLOEXEC);
    return process->memory >= 0;
}

void pl_process_close(PlProcess *process)
{
    if (process->pid && process->memory >= 0)
        close(process->memory);
    process->memory = -1;
}

/* Memory that has gone reads as the end of the file, and a bad address as an error. */
gboolean pl_process_lives(const PlProcess *process)
{
    char byte;
    return pread(process->memory, &byte, sizeof byte, (off_t)process->known_address) != 0;
}

gboolean pl_process_read(const PlProcess *process, guint64 address, void *bytes, size_t size)
{
    return pread(process->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

gboolean pl_process_write(const PlProcess *process, guint64 address, const void *bytes, size_t size)
{
    return pwrite(process->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

char *pl_process_status(pid_t tid, const char *field)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", tid), *text = NULL;
    g_autofree char *label = g_strdup_printf("\n%s:", field);
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!found)
        return NULL;
    found += strlen(label);
    return g_strstrip(g_strndup(found, strcspn(found, "\n")));
}

guint64 pl_process_status_number(pid_t tid, const char *field)
{
    g_autofree char *text = pl_process_status(tid, field);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

gboolean pl_process_thread_has_exited(pid_t tid)
{
    g_autofree char *state = pl_process_status(tid, "State");
    return !state || *state == 'Z' || *state == 'X';
}

GArray *pl_process_threads(pid_t pid)
{
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(tids, &(pid_t){ (pid_t)g_ascii_strtoll(name, NULL, 10) }, 1);
    return tids;
}

/* A first thread that has exited stays in the list, but shows no memory and no files. */
char *pl_process_file(pid_t pid, const char *name)
{
    g_autoptr(GArray) tids = pl_process_thread_has_exited(pid) ? pl_process_threads(pid) : NULL;
    return g_strdup_printf("/proc/%d/%s", tids && tids->len > 1 ? g_array_index(tids, pid_t, 1) : pid, name);
}

static char *read_file(pid_t pid, const char *name, gsize *size)
{
    g_autofree char *path = pl_process_file(pid, name);
    char *text = NULL;
    *size = 0;
    return g_file_get_contents(path, &text, size, NULL) ? text : g_strdup("");
}

void pl_process_add_children(pid_t pid, GArray *pids)
{
    g_autoptr(GArray) tids = pl_process_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/%d/task/%d/children", pid, g_array_index(tids, pid_t, i));
        g_autofree char *text = NULL;
        char *rest = g_file_get_contents(path, &text, NULL, NULL) ? text : "";
        for (pid_t child; (child = (pid_t)g_ascii_strtoll(rest, &rest, 10));)
            g_array_append_val(pids, child);
    }
}

static void clear_range(gpointer range)
{
    g_free(((PlMemoryRange *)range)->path);
}

GArray *pl_process_ranges(pid_t pid)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(PlMemoryRange));
    g_array_set_clear_func(ranges, clear_range);
    gsize size;
    g_autofree char *text = read_file(pid, "maps", &size);
    for (char *line = text, *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
        *end = '\0';
        PlMemoryRange range = { .is_deleted = g_str_has_suffix(line, DELETED) };
        char rights[5];
        int path_at = 0;
        if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %n", &range.start, &range.end, rights, &range.file_offset,
                   &path_at) < 4 ||
            !path_at)
            continue;
        range.is_code = rights[2] == 'x';
        range.path =
            g_strndup(line + path_at, end - line - path_at - (range.is_deleted ? strlen(DELETED) : 0));
        g_array_append_val(ranges, range);
    }
    return ranges;
}

static int by_address(const void *address, const void *element)
{
    const PlMemoryRange *range = element;
    return (*(const guint64 *)address >= range->end) - (*(const guint64 *)address < range->start);
}

const PlMemoryRange *pl_memory_range_at(const GArray *ranges, guint64 address)
{
    return ranges->len ? bsearch(&address, ranges->data, ranges->len, sizeof(PlMemoryRange), by_address)
                       : NULL;
}

guint64 pl_process_auxiliary(pid_t pid, guint64 type)
{
    gsize size;
    g_autofree Elf64_auxv_t *entries = (Elf64_auxv_t *)read_file(pid, "auxv", &size);
    for (gsize i = 0; i < size / sizeof *entries; i++)
        if (entries[i].a_type == type)
            return entries[i].a_un.a_val;
    return 0;
}

GStrv pl_process_command(pid_t pid)
{
    gsize size;
    g_autofree char *text = read_file(pid, "cmdline", &size);
    while (size && (!text[size - 1] || text[size - 1] == ' '))
        text[--size] = '\0';
    /* A server that sets its title leaves one string, with spaces in it. */
    if (size && size == strlen(text) && !g_file_test(text, G_FILE_TEST_EXISTS))
        return g_strsplit(text, " ", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = text; word <= text + size; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

gboolean pl_process_usage(pid_t pid, PlProcessUsage *usage)
{
    clockid_t clock;
    struct timespec cpu;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &cpu) != 0)
        return FALSE;
    *usage = (PlProcessUsage){ .cpu_us = cpu.tv_sec * G_USEC_PER_SEC + cpu.tv_nsec / 1000 };
    g_autoptr(GArray) tids = pl_process_threads(pid);
    for (guint i = 0; i < tids->len; i++)
        usage->preemptions +=
            (gint64)pl_process_status_number(g_array_index(tids, pid_t, i), "nonvoluntary_ctxt_switches");
    return TRUE;
}

static gboolean is_same_file(int descriptor, const char *path)
{
    struct stat one, other;
    return fstat(descriptor, &one) == 0 && stat(path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* The kernel names an open file from the root of its mount namespace, which after chroot is not the
 * process's. */
char *pl_process_resolve(pid_t pid, const char *path)
{
    g_autofree char *root_path = pl_process_file(pid, "root");
    struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
    int root = open(root_path, O_PATH | O_CLOEXEC);
    int file = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file), *real = g_file_read_link(link, NULL);
    char *resolved =
        real && is_same_file(file, real) ? g_strdup(real) : g_strconcat(root_path, real ? real : path, NULL);
    if (file >= 0)
        close(file);
    if (root >= 0)
        close(root);
    if (!g_file_test(resolved, G_FILE_TEST_IS_REGULAR))
        g_clear_pointer(&resolved, g_free);
    return resolved;
}

const char *pl_process_within_root(const char *resolved)
{
    int length = 0;
    return sscanf(resolved, "/proc/%*d/root%n", &length) >= 0 ? resolved + length : resolved;
}
