#include "capture/sample/address_space.h"

#include "guest/wire/session.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

static void file_free(gpointer data)
{
    PlCodeFile *file = data;
    pl_frame_rules_free(file->rules);
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->name);
    g_free(file->path);
    g_free(file);
}

GHashTable *pl_code_files_new(void)
{
    elf_version(EV_CURRENT);
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_free);
}

/* Every process has the same vDSO as ours. */
static int open_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int descriptor = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (descriptor < 0 || write(descriptor, image, image->e_shoff + image->e_shnum * image->e_shentsize) > 0)
        return descriptor;
    close(descriptor);
    return -1;
}

static const PlCodeFile *file_at(GHashTable *files, const PlMapping *mapping)
{
    const char *path = mapping->path, *source = mapping->source ? mapping->source : path;
    gboolean is_vdso = g_str_equal(path, "[vdso]");
    if (!is_vdso && (*path != '/' || g_str_has_prefix(path, "//")))
        return NULL;
    PlCodeFile *file = g_hash_table_lookup(files, path);
    if (file)
        return file;
    file = g_new0(PlCodeFile, 1);
    g_hash_table_insert(files, g_strdup(path), file);
    file->name = is_vdso ? g_strdup("vdso") : g_filename_display_basename(path);
    file->is_agent = g_str_equal(file->name, PL_AGENT_FILE);
    file->descriptor = is_vdso                                       ? open_vdso()
                       : g_file_test(source, G_FILE_TEST_IS_REGULAR) ? open(source, O_RDONLY | O_CLOEXEC)
                                                                     : -1;
    file->elf = file->descriptor >= 0 ? elf_begin(file->descriptor, ELF_C_READ, NULL) : NULL;
    if (file->elf && elf_kind(file->elf) == ELF_K_ELF) {
        file->path = g_strdup_printf("/proc/self/fd/%d", file->descriptor);
        file->rules = pl_frame_rules_new(file->elf);
    }
    return file;
}

static guint64 bias_of(const PlCodeFile *file, const PlMapping *mapping)
{
    GElf_Phdr segment;
    for (int i = 0; file && file->path && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            mapping->file_offset < segment.p_offset + segment.p_filesz)
            return mapping->start - mapping->file_offset + segment.p_offset - segment.p_vaddr;
    return mapping->start - mapping->file_offset;
}

PlAddressSpace *pl_address_space_new(guint32 pid, const PlAddressSpace *parent)
{
    PlAddressSpace *space = g_new0(PlAddressSpace, 1);
    space->pid = pid;
    space->threads = 1;
    space->execution = parent ? parent->execution : 0;
    space->samples_itself = parent && parent->samples_itself;
    space->ranges = parent ? g_array_copy(parent->ranges) : g_array_new(FALSE, FALSE, sizeof(PlCodeRange));
    return space;
}

void pl_address_space_free(PlAddressSpace *space)
{
    g_array_unref(space->ranges);
    g_free(space);
}

void pl_address_space_add(PlAddressSpace *space, const PlMapping *mapping, GHashTable *files)
{
    const PlCodeFile *file = file_at(files, mapping);
    PlCodeRange range = { mapping->start, mapping->start + mapping->size, mapping->file_offset,
                          file ? bias_of(file, mapping) : 0, file };
    /* Each patch changes a page's rights, and the kernel then reports that page anew. */
    const PlCodeRange *known = pl_address_space_find(space, range.start);
    if (known && known->file == file && known->bias == range.bias && known->end >= range.end)
        return;
    for (guint i = space->ranges->len; i--;) {
        const PlCodeRange *old = &g_array_index(space->ranges, PlCodeRange, i);
        if (old->start >= range.start && old->end <= range.end)
            g_array_remove_index(space->ranges, i);
    }
    g_array_append_val(space->ranges, range);
}

const PlCodeRange *pl_address_space_find(const PlAddressSpace *space, guint64 address)
{
    for (guint i = space->ranges->len; i--;) {
        const PlCodeRange *range = &g_array_index(space->ranges, PlCodeRange, i);
        if (address >= range->start && address < range->end)
            return range;
    }
    return NULL;
}

void pl_address_space_fault_in(const PlAddressSpace *space, guint64 address, size_t size)
{
    g_autofree void *unwanted = g_malloc(size);
    struct iovec here = { unwanted, size }, there = { (void *)address, size };
    process_vm_readv(space->pid, &here, 1, &there, 1, 0);
}
