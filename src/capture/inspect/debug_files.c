#include "capture/inspect/debug_files.h"

#include "base/cache.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_COMPRESSED_BYTES = 1 << 20, MOST_COMPRESSED_BYTES = 64 << 20, ALIGNMENT = 64 };

static char *key_of(const PlDebugFile *file)
{
    return g_strconcat("debug ", file->identity, NULL);
}

char *pl_module_build_id(Dwfl_Module *module)
{
    const unsigned char *id;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);
    GString *text = g_string_new(NULL);
    for (int i = 0; i < length; i++)
        g_string_append_printf(text, "%02x", id[i]);
    return g_string_free(text, length <= 0);
}

/* The section headers are written last, at the end. */
static gboolean is_whole(int descriptor)
{
    Elf64_Ehdr header;
    Elf64_Shdr last;
    return pread(descriptor, &header, sizeof header, 0) == sizeof header && header.e_shnum &&
           pread(descriptor, &last, sizeof last, header.e_shoff + (header.e_shnum - 1) * sizeof last) ==
               sizeof last &&
           last.sh_type != SHT_NULL;
}

/* A binary in a container is opened through /proc/PID/root, and its debug files are there too. The first is
 * found by the build-id, and one that dwz has split off by its @link. */
static int open_in_container(Dwfl_Module *module, const char *link, char **found)
{
    const char *binary = NULL;
    dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, &binary, NULL);
    int root_length = 0;
    if (!binary || sscanf(binary, "/proc/%*d/root/%n", &root_length) < 0 || !root_length)
        return -1;
    g_autoptr(GString) path = g_string_new_len(binary, root_length);
    g_autofree char *id = link ? NULL : pl_module_build_id(module);
    g_string_append(path, link ? link : "usr/lib/debug/.build-id/");
    if (id)
        g_string_append_printf(path, "%.2s/%s.debug", id, id + 2);
    int descriptor =
        g_file_test(path->str, G_FILE_TEST_IS_REGULAR) ? open(path->str, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0)
        *found = strdup(path->str);
    return descriptor;
}

/* Debian names a debug file for its build-id, less the first byte, and files it by that alone. */
static gboolean is_named_for_build(Dwfl_Module *module, const char *link)
{
    g_autofree char *id = pl_module_build_id(module), *name = id ? g_strconcat(id + 2, ".debug", NULL) : NULL;
    return name && g_strcmp0(link, name) == 0;
}

/* A second question about a module is for the file that dwz has split off the first. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    PlDebugFile *file = *data;
    g_autofree char *key = file->was_sought ? NULL : key_of(file);
    file->was_sought = TRUE;
    int inflated = key ? pl_cache_open(key) : -1;
    if (inflated >= 0 && is_whole(inflated))
        return inflated;
    if (inflated >= 0)
        close(inflated);
    int contained = open_in_container(module, key ? NULL : link, found);
    if (contained >= 0)
        return contained;
    /* Whenever the wider search fails it loads libdebuginfod and libcurl, which takes 10 ms. */
    if (is_named_for_build(module, link))
        return dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);
    return dwfl_standard_find_debuginfo(module, data, name, base, path, link, checksum, found);
}

const Dwfl_Callbacks pl_debug_file_finder = { .find_debuginfo = find_debug_file,
                                              .section_address = dwfl_offline_section_address };

/* Moves @end, where @size @bytes go, past them. */
static gboolean append(int descriptor, Elf64_Off *end, const void *bytes, size_t size)
{
    Elf64_Off start = *end;
    *end += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return pwrite(descriptor, bytes, size, start) == (ssize_t)size;
}

/* libdw has inflated the sections in place. */
static gboolean write_sections(int descriptor, gpointer elf)
{
    Elf64_Ehdr header = *elf64_getehdr(elf);
    g_autoptr(GArray) headers = g_array_new(FALSE, TRUE, sizeof(Elf64_Shdr));
    g_array_set_size(headers, 1);
    Elf64_Off end = header.e_phoff = sizeof header;
    gboolean is_written = append(descriptor, &end, elf64_getphdr(elf), header.e_phnum * sizeof(Elf64_Phdr));
    for (Elf_Scn *section = NULL; is_written && (section = elf_nextscn(elf, section));) {
        Elf64_Shdr copy = *elf64_getshdr(section);
        const Elf_Data *data = elf_getdata(section, NULL);
        copy.sh_offset = end;
        g_array_append_val(headers, copy);
        is_written =
            copy.sh_type == SHT_NOBITS || (data && append(descriptor, &end, data->d_buf, data->d_size));
    }
    header.e_shoff = end;
    return is_written && append(descriptor, &(Elf64_Off){ 0 }, &header, sizeof header) &&
           append(descriptor, &end, headers->data, headers->len * sizeof(Elf64_Shdr));
}

static gboolean is_worth_keeping(Dwarf *dwarf, const char *path)
{
    size_t file_size = 0, inflated_size = 0;
    Elf *elf = dwarf_getelf(dwarf);
    elf_rawfile(elf, &file_size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        inflated_size += header.sh_type == SHT_NOBITS ? 0 : header.sh_size;
    const char *shared_file = "/";
    const void *id;
    dwelf_dwarf_gnu_debugaltlink(dwarf, &shared_file,
                                 &id); /* A relative name would not hold from the cache. */
    return path && g_path_is_absolute(shared_file) && inflated_size > file_size &&
           file_size >= LEAST_COMPRESSED_BYTES && file_size <= MOST_COMPRESSED_BYTES;
}

Dwarf *pl_debug_file_load(const PlDebugFile *file, Dwfl_Module *module)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    const char *path = NULL; /* Only a separate file has one, and not if it came from the cache. */
    dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
    g_autofree char *key = dwarf && is_worth_keeping(dwarf, path) ? key_of(file) : NULL;
    if (key)
        pl_cache_write(key, write_sections, dwarf_getelf(dwarf));
    return dwarf;
}
