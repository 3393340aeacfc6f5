/* SPDX-License-Identifier: MIT */
#include "guest/agent/unwinders.h"

#include "guest/agent/objects.h"
#include "guest/agent/spare_areas.h"

uint64_t pl_libc_lookups[PL_LOOKUP_COUNT];

static const ElfW(Ehdr) * own_header(void)
{
    return (const ElfW(Ehdr) *)__ehdr_start;
}

static const ElfW(Phdr) * own_segments(void)
{
    return (const ElfW(Phdr) *)(__ehdr_start + own_header()->e_phoff);
}

bool pl_unwinders_find_own(uint64_t address, struct dl_find_object *found)
{
    if (!pl_is_in_agent(address))
        return pl_objects_find_trampoline(address, found) || pl_spare_areas_find(address, found);
    found->dlfo_flags = 0;
    found->dlfo_map_start = (void *)__ehdr_start;
    found->dlfo_map_end = (void *)_end;
    found->dlfo_link_map = found->dlfo_eh_frame = NULL;
    for (unsigned i = 0; i < own_header()->e_phnum; i++)
        if (own_segments()[i].p_type == PT_GNU_EH_FRAME)
            found->dlfo_eh_frame = (void *)(__ehdr_start + own_segments()[i].p_vaddr);
    return true;
}

int pl_unwinders_find_object(void *address, struct dl_find_object *found)
{
    __typeof__(_dl_find_object) *original = (void *)pl_libc_lookups[PL_LOOKUP_FIND_OBJECT];
    return pl_unwinders_find_own((uint64_t)address, found) ? 0 : original(address, found);
}

typedef struct {
    PlObjectVisitor visit;
    void *data;
    int result;
} Visit;

static int visit_agent_instead(struct dl_phdr_info *first, size_t size, void *data)
{
    (void)size;
    Visit *visit = data;
    struct dl_phdr_info agent = { .dlpi_addr = (uint64_t)__ehdr_start,
                                  .dlpi_name = PL_AGENT_FILE,
                                  .dlpi_phdr = own_segments(),
                                  .dlpi_phnum = own_header()->e_phnum,
                                  .dlpi_adds = first->dlpi_adds,
                                  .dlpi_subs = first->dlpi_subs };
    visit->result = visit->visit(&agent, sizeof agent, visit->data);
    return true;
}

/* The agent's visit goes through libc too, since visitors rely on its lock to guard their caches. */
int pl_unwinders_iterate(PlObjectVisitor visit, void *data)
{
    __typeof__(dl_iterate_phdr) *original = (void *)pl_libc_lookups[PL_LOOKUP_ITERATE];
    Visit last = { visit, data, original(visit, data) };
    if (!last.result)
        original(visit_agent_instead, &last);
    return last.result;
}
