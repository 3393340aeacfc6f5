#include "capture/inspect/debug_advice.h"

#include "capture/inspect/debug.h"
#include "capture/languages/rows.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum { COMPRESSED_BY_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which glibc names from 2.37 on */

/* Whether libelf reads zstd depends on how it was built, so the first such section is tried. */
static gboolean has_unreadable_zstd(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ, NULL);
    Elf_Scn *section = elf_nextscn(elf, NULL);
    for (GElf_Chdr header;
         section && !(gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_BY_ZSTD);)
        section = elf_nextscn(elf, section);
    gboolean is_unreadable = section && elf_compress(section, 0, 0) < 0;
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return is_unreadable;
}

static char *obstacle_in_sections(const PlBinary *binary)
{
    const char *separate = NULL;
    dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &separate);
    const char *path = separate ? separate : binary->path;
    return has_unreadable_zstd(path)
               ? g_strdup_printf("it is compressed with zstd, which libdw %s cannot read here; run `objcopy "
                                 "--compress-debug-sections=zlib %s`",
                                 dwfl_version(NULL), path)
               : NULL;
}

static char *obstacle_in_split_unit(const PlBinary *binary, const char *unit_file)
{
    g_autofree char *package = g_strconcat(binary->path, ".dwp", NULL);
    if (g_file_test(package, G_FILE_TEST_EXISTS))
        return g_strdup_printf(
            "it is in %s.dwp, which is of another build or needs libdw 0.191 (this is %s); "
            "keep the .dwo files, or build without -gsplit-dwarf",
            binary->name, dwfl_version(NULL));
    g_autofree char *valid = g_utf8_make_valid(unit_file, -1);
    return g_strdup_printf(
        "it is in files such as %s, which is missing or of another build; put them back, or "
        "build without -gsplit-dwarf",
        valid);
}

static char *obstacle_in_shared_file(const PlBinary *binary)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
    const char *path;
    const void *id;
    if (dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id) <= 0 || dwarf_getalt(dwarf))
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    return g_strdup_printf("dwz moved part of it to %s, which is missing; put that back", valid);
}

static char *find_obstacle(PlBinary *binary)
{
    const PlDebug *debug = pl_debug_of(binary);
    char *obstacle = obstacle_in_sections(binary);
    if (obstacle || !debug)
        return obstacle;
    const char *unit_file = pl_debug_unread_unit_file(debug);
    return unit_file ? obstacle_in_split_unit(binary, unit_file) : obstacle_in_shared_file(binary);
}

/* Empty if there is no debug information to read, or nothing stops that. */
static const char *obstacle_of(PlBinary *binary)
{
    char *obstacle = g_datalist_get_data(&binary->indexes, "obstacle");
    if (!obstacle) {
        obstacle = find_obstacle(binary);
        obstacle = obstacle ? obstacle : g_strdup("");
        g_datalist_set_data_full(&binary->indexes, "obstacle", obstacle, g_free);
    }
    return obstacle;
}

gboolean pl_debug_is_whole(PlBinary *binary)
{
    return pl_debug_of(binary) && !*obstacle_of(binary);
}

const char *pl_debug_lack(PlBinary *binary)
{
    return *obstacle_of(binary) ? "unreadable debug information" : "no debug information";
}

const PlToolchain *pl_toolchain_of(const PlBinary *binary)
{
    PL_EACH_LANGUAGE (language)
        if (language->toolchain && language->toolchain->mark &&
            pl_symbols_named(binary->functions, language->toolchain->mark))
            return language->toolchain;
    return pl_c.toolchain;
}

char *pl_debug_advice(PlBinary *binary)
{
    if (*obstacle_of(binary))
        return g_strdup(obstacle_of(binary));
    if (g_str_has_prefix(binary->soname, "libc.so") || g_str_has_prefix(binary->soname, "libm.so"))
        return g_strdup("install the package libc6-dbg");
    gboolean is_packaged =
        g_str_has_prefix(binary->path, "/lib") || g_str_has_prefix(binary->path, "/bin") ||
        (g_str_has_prefix(binary->path, "/usr/") && !g_str_has_prefix(binary->path, "/usr/local/"));
    if (!is_packaged)
        return g_strdup(pl_toolchain_of(binary)->debug_advice);
    if (g_str_has_prefix(binary->name, "python3."))
        return g_strdup_printf("install the package %s-dbg", binary->name);
    return g_strdup_printf("install the -dbgsym or -dbg package of the one that `dpkg -S %s` names",
                           binary->name);
}
