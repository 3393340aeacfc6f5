#include "capture/inspect/binary.h"

#include "base/arrays.h"
#include "base/error.h"
#include "capture/inspect/go_symbols.h"
#include "capture/x86_64/elf_codes.h"
#include "capture/x86_64/linkage.h"

#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_unwind_starts(PlBinary *binary, uint64_t table)
{
    struct {
        uint8_t version, pointer_form, count_form, table_form;
        uint32_t frames, count;
    } header;
    if (!pl_image_read(&binary->image, table, &header, sizeof header) ||
        header.count_form != DW_EH_PE_udata4 || header.table_form != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    int32_t entry[2];
    for (uint64_t i = 0; i < header.count; i++) {
        if (!pl_image_read(&binary->image, table + sizeof header + i * sizeof entry, entry, sizeof entry))
            break;
        uint64_t start = table + entry[0];
        g_array_append_val(binary->unwind_starts, start);
    }
    g_array_append_vals(binary->image.starts, binary->unwind_starts->data, binary->unwind_starts->len);
    binary->frame_index = binary->unwind_starts->len == header.count ? table : 0;
}

static void widen(PlRange *range, uint64_t start, uint64_t size)
{
    range->start = range->end ? MIN(range->start, start) : start;
    range->end = MAX(range->end, start + size);
}

static gboolean read_segments(PlBinary *binary, Elf *elf)
{
    size_t count, file_size;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
    uint64_t unwind_table = 0;
    if (!file || elf_getphdrnum(elf, &count) != 0)
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, i, &header))
            return FALSE;
        if (header.p_type == PT_LOAD) {
            if (header.p_offset > file_size || header.p_filesz > file_size - header.p_offset ||
                (header.p_vaddr | header.p_memsz) > G_MAXUINT32 * 16ULL)
                return FALSE;
            PlSegment segment = { { header.p_vaddr, header.p_vaddr + header.p_filesz },
                                  file + header.p_offset,
                                  header.p_flags & PF_X };
            g_array_append_val(binary->image.segments, segment);
            widen(&binary->span, header.p_vaddr, header.p_memsz);
            if (header.p_flags & PF_W)
                widen(&binary->writable, header.p_vaddr, header.p_memsz);
            if (header.p_flags & PF_W && segment.is_code)
                binary->hazard = "its code is writable, and may change itself";
        } else if (header.p_type == PT_DYNAMIC) {
            binary->dynamic = header.p_vaddr;
        } else if (header.p_type == PT_TLS && header.p_align) {
            binary->thread_block_size =
                header.p_memsz + (-(header.p_vaddr + header.p_memsz) & (header.p_align - 1));
        } else if (header.p_type == PT_GNU_EH_FRAME) {
            unwind_table = header.p_vaddr;
        }
        binary->has_interpreter |= header.p_type == PT_INTERP;
    }
    if (unwind_table)
        add_unwind_starts(binary, unwind_table);
    return binary->image.segments->len > 0;
}

static void read_dynamic(PlBinary *binary, Elf *elf, Elf_Data *data, const GElf_Shdr *header)
{
    GElf_Dyn tag;
    for (int i = 0; gelf_getdyn(data, i, &tag) && tag.d_tag != DT_NULL; i++) {
        const char *soname = tag.d_tag == DT_SONAME || tag.d_tag == DT_NEEDED
                                 ? elf_strptr(elf, header->sh_link, tag.d_un.d_val)
                                 : NULL;
        if (soname && tag.d_tag == DT_SONAME)
            binary->soname = soname;
        else if (soname)
            g_ptr_array_add(binary->needed, (char *)soname);
        if (tag.d_tag == DT_TEXTREL || (tag.d_tag == DT_FLAGS && tag.d_un.d_val & DF_TEXTREL))
            binary->hazard = "the loader rewrites its code; build it with -fPIC";
        binary->is_program |= tag.d_tag == DT_FLAGS_1 && tag.d_un.d_val & DF_1_PIE;
    }
}

static void read_slots(PlBinary *binary, Elf *elf, Elf_Data *data, const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *symbols = table ? elf_getdata(table, NULL) : NULL;
    GElf_Shdr table_header;
    GElf_Rela relocation;
    for (int i = 0; symbols && gelf_getshdr(table, &table_header) && gelf_getrela(data, i, &relocation);
         i++) {
        unsigned type = GELF_R_TYPE(relocation.r_info);
        type = type == PL_RELOCATION_CALL ? PL_RELOCATION_ADDRESS : type;
        GElf_Sym symbol;
        if ((type != PL_RELOCATION_ADDRESS && type != PL_RELOCATION_THREAD_OFFSET &&
             type != PL_RELOCATION_THREAD_MODULE) ||
            !gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        PlSlot slot = { .kind = type == PL_RELOCATION_ADDRESS         ? PL_SLOT_ADDRESS
                                : type == PL_RELOCATION_THREAD_OFFSET ? PL_SLOT_THREAD_OFFSET
                                                                      : PL_SLOT_THREAD_MODULE,
                        .symbol = elf_strptr(elf, table_header.sh_link, symbol.st_name),
                        .addend = relocation.r_addend };
        if (slot.symbol)
            g_hash_table_insert(binary->slots, GSIZE_TO_POINTER(relocation.r_offset),
                                g_memdup2(&slot, sizeof slot));
    }
}

static void read_sections(PlBinary *binary, Elf *elf)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (header.sh_flags & SHF_EXECINSTR && name && g_str_has_prefix(name, ".plt") &&
            pl_image_segment(&binary->image, header.sh_addr + header.sh_size - 1))
            g_array_append_vals(binary->link_sections,
                                &(PlRange){ header.sh_addr, header.sh_addr + header.sh_size }, 1);
        if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(binary, elf, elf_getdata(section, NULL), &header);
        else if (header.sh_type == SHT_RELA)
            read_slots(binary, elf, elf_getdata(section, NULL), &header);
        else if (header.sh_flags & SHF_EXECINSTR)
            g_array_append_val(binary->image.starts, header.sh_addr);
        else if (g_strcmp0(name, ".go.buildinfo") == 0)
            binary->is_go = TRUE;
    }
    if (binary->is_go)
        binary->hazard =
            "Go's runtime walks and moves its stacks, and would reject our frames; use --simulate";
}

static void sort_by_address_then_size(GArray *symbols)
{
    pl_array_sort_by_word(symbols, offsetof(PlSymbol, size));
    pl_array_sort_by_word(symbols, offsetof(PlSymbol, address));
}

/* Stripping takes the names of the versions of strlen and its like, which are the code that runs. */
static void add_variants(PlBinary *binary)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0, count = binary->functions->len; i < count; i++) {
        PlSymbol resolver = g_array_index(binary->functions, PlSymbol, i);
        if (!resolver.is_indirect || !resolver.is_global)
            continue;
        pl_linkage_add_variants(&binary->image,
                                (PlRange){ resolver.address, resolver.address + resolver.size },
                                g_array_set_size(addresses, 0));
        for (guint k = 0; k < addresses->len; k++) {
            PlRange code = pl_image_extent(&binary->image, g_array_index(addresses, uint64_t, k));
            PlSymbol variant = { resolver.name, code.start, code.end - code.start, .is_variant = TRUE };
            g_array_append_val(binary->functions, variant);
        }
    }
}

Elf_Scn *pl_binary_section(const PlBinary *binary, const char *ending, GElf_Shdr *header)
{
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (name && g_str_has_suffix(name, ending))
            return section;
    }
    return NULL;
}

static void add_go_symbols(PlBinary *binary)
{
    GElf_Shdr table, text;
    if (!pl_binary_section(binary, ".gopclntab", &table) || !pl_binary_section(binary, ".text", &text))
        return;
    g_autoptr(GArray) functions = pl_go_functions(&binary->image, table.sh_addr, text.sh_addr);
    for (guint i = 0; i < functions->len; i++) {
        const PlGoFunction *function = &g_array_index(functions, PlGoFunction, i);
        PlSymbol symbol = { function->name, function->code.start,
                            .size = function->code.end - function->code.start };
        g_array_append_val(binary->functions, symbol);
        g_array_append_val(binary->image.starts, symbol.address);
    }
}

static void read_symbols(PlBinary *binary)
{
    for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
        GElf_Sym raw;
        GElf_Addr address;
        GElf_Word section;
        const char *name = dwfl_module_getsym_info(binary->module, i, &raw, &address, &section, NULL, NULL);
        if (!name || !*name || section == SHN_UNDEF || section == SHN_ABS || !g_utf8_validate(name, -1, NULL))
            continue;
        unsigned type = GELF_ST_TYPE(raw.st_info);
        const char *version = strchr(name, '@');
        PlSymbol symbol = { version ? g_string_chunk_insert_len(binary->strings, name, version - name) : name,
                            raw.st_value, raw.st_size, GELF_ST_BIND(raw.st_info) != STB_LOCAL,
                            .is_indirect = type == STT_GNU_IFUNC };
        if (type == STT_FUNC || type == STT_GNU_IFUNC) {
            g_array_append_val(binary->functions, symbol);
            g_array_append_val(binary->image.starts, symbol.address);
        } else if (type == STT_OBJECT || type == STT_TLS) {
            g_array_append_val(type == STT_TLS ? binary->thread_variables : binary->variables, symbol);
            if (strcmp(name, "mono_aot_file_info") == 0)
                binary->hazard = "Mono's runtime decodes the calls in it, and would reject moved ones";
        }
    }
    if (binary->is_go && !pl_symbols_named(binary->functions, "runtime.main"))
        add_go_symbols(binary);
    pl_array_sort_by_word(binary->image.starts, 0);
    add_variants(binary);
    sort_by_address_then_size(binary->functions);
    for (guint i = 0; i < binary->functions->len; i++) {
        const PlSymbol *function = &g_array_index(binary->functions, PlSymbol, i);
        PlRange code = { function->address, function->address + function->size };
        g_array_append_val(binary->image.functions, code);
    }
    sort_by_address_then_size(binary->variables);
    sort_by_address_then_size(binary->thread_variables);
}

static int open_elf(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        pl_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return -1;
    }
    Elf64_Ehdr header = { 0 };
    if (pread(descriptor, &header, sizeof header, 0) < SELFMAG ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        pl_fail(error, "%s is not an ELF program or library; name the compiled binary", path);
    else if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != PL_ELF_MACHINE)
        pl_fail(error, "%s is built for another processor; perflaw probes only " PL_PROCESSOR_NAME " code",
                path);
    else if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        pl_fail(error, "%s is not linked; name the program or library that it goes into", path);
    else
        return descriptor;
    close(descriptor);
    return -1;
}

/* strip and patchelf keep the build's id, so the file's size and time count too. */
static char *identity_of(Dwfl_Module *module, const struct stat *file)
{
    const unsigned char *id;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);
    g_autofree char *build = length > 0 ? g_base64_encode(id, length)
                                        : g_strdup_printf("%lx:%lx:%lx.%lx", file->st_dev, file->st_ino,
                                                          file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
    return g_strdup_printf("%s %lx %lx.%lx", build, file->st_size, file->st_mtim.tv_sec,
                           file->st_mtim.tv_nsec);
}

PlBinary *pl_binary_open_bare(const char *path, GError **error)
{
    int descriptor = open_elf(path, error);
    if (descriptor < 0)
        return NULL;
    g_autoptr(PlBinary) binary = g_new0(PlBinary, 1);
    binary->path = g_strdup(path);
    binary->name = strrchr(binary->path, '/') ? strrchr(binary->path, '/') + 1 : binary->path;
    binary->soname = "";
    binary->image.segments = g_array_new(FALSE, FALSE, sizeof(PlSegment));
    binary->image.starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    binary->image.functions = g_array_new(FALSE, FALSE, sizeof(PlRange));
    binary->functions = g_array_new(FALSE, FALSE, sizeof(PlSymbol));
    binary->variables = g_array_new(FALSE, FALSE, sizeof(PlSymbol));
    binary->thread_variables = g_array_new(FALSE, FALSE, sizeof(PlSymbol));
    binary->slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    binary->link_sections = g_array_new(FALSE, FALSE, sizeof(PlRange));
    binary->needed = g_ptr_array_new();
    binary->strings = g_string_chunk_new(1 << 12);
    binary->unwind_starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct stat file = { 0 };
    fstat(descriptor, &file);
    binary->dwfl = dwfl_begin(&pl_debug_file_finder);
    binary->module = dwfl_report_elf(binary->dwfl, path, path, descriptor, 0, TRUE);
    if (!binary->module)
        close(descriptor);
    dwfl_report_end(binary->dwfl, NULL, NULL);

    GElf_Addr bias;
    GElf_Ehdr header;
    Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
    if (!elf || !gelf_getehdr(elf, &header) || !read_segments(binary, elf)) {
        pl_fail(error, "%s is a damaged ELF file; build or install it again", path);
        return NULL;
    }
    void **user_data;
    dwfl_module_info(binary->module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
    binary->identity = identity_of(binary->module, &file);
    binary->debug_file.identity = binary->identity;
    *user_data = &binary->debug_file;
    binary->is_program = header.e_type == ET_EXEC;
    read_sections(binary, elf);
    return g_steal_pointer(&binary);
}

PlBinary *pl_binary_open(const char *path, GError **error)
{
    /* libdw would ask a server about each library, while the program waits. */
    g_unsetenv("DEBUGINFOD_URLS");
    PlBinary *binary = pl_binary_open_bare(path, error);
    if (binary)
        read_symbols(binary);
    return binary;
}

void pl_binary_free(PlBinary *binary)
{
    if (!binary)
        return;
    g_datalist_clear(&binary->indexes);
    GArray *arrays[] = { binary->image.segments, binary->image.starts, binary->image.functions,
                         binary->functions,      binary->variables,    binary->thread_variables,
                         binary->unwind_starts,  binary->link_sections };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_hash_table_unref(binary->slots);
    g_ptr_array_unref(binary->needed);
    g_string_chunk_free(binary->strings);
    dwfl_end(binary->dwfl);
    g_free(binary->identity);
    g_free(binary->path);
    g_free(binary);
}

gboolean pl_binary_is_system_library(const PlBinary *binary)
{
    return !binary->is_program &&
           (g_str_has_prefix(binary->path, "/lib") || g_str_has_prefix(binary->path, "/usr/lib"));
}

const PlSymbol *pl_symbols_at(const GArray *symbols, uint64_t address)
{
    guint low = 0, high = symbols->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(symbols, PlSymbol, middle).address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const PlSymbol *symbol = low ? &g_array_index(symbols, PlSymbol, low - 1) : NULL;
    return symbol && address - symbol->address < MAX(symbol->size, 1) ? symbol : NULL;
}

const PlSymbol *pl_symbols_named(const GArray *symbols, const char *name)
{
    for (guint i = 0; i < symbols->len; i++)
        if (g_str_equal(g_array_index(symbols, PlSymbol, i).name, name))
            return &g_array_index(symbols, PlSymbol, i);
    return NULL;
}
