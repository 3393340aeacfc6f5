#include "capture/inspect/region_marker.h"

#define PERFLAW_DISABLE
#include <gelf.h>
#include <perflaw.h>

PlRange pl_region_marker_section(const PlBinary *binary)
{
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return (PlRange){ 0 };
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            g_strcmp0(elf_strptr(elf, names, header.sh_name), PERFLAW_SECTION_) != 0)
            continue;
        PlRange range = { header.sh_addr, header.sh_addr + header.sh_size };
        if (range.start >= binary->writable.start && range.start < range.end &&
            range.end <= binary->writable.end && range.start % sizeof(void *) == 0)
            return range;
    }
    return (PlRange){ 0 };
}
