#include "guest/simulator/code_map.h"

#include "guest/agent/requests.h"

typedef struct Mapping {
    struct Mapping *next;
    Addr start, end;              /* of the code */
    const PlSimulationPlan *plan; /* NULL if the file is no object */
    uint64_t bias;
} Mapping;

PlSimulatedSite pl_simulated_sites[PL_MAX_SITES];
static Mapping *mappings;

static const Mapping *mapping_at(Addr address)
{
    const Mapping *mapping = mappings;
    while (mapping && (address < mapping->start || address > mapping->end))
        mapping = mapping->next;
    return mapping;
}

static bool find_bias(const PlSimulationPlan *plan, const NSegment *segment, uint64_t *bias)
{
    uint64_t first = segment->offset, last = first + (segment->end - segment->start);
    for (unsigned i = 0; i < PL_MAX_CODE_SEGMENTS; i++) {
        if (first < plan->code[i].offset + plan->code[i].size && plan->code[i].offset <= last) {
            *bias = segment->start - first + plan->code[i].offset - plan->code[i].address;
            return true;
        }
    }
    return false;
}

const char *pl_code_map_learn(Addr address)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const char *path = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    if (!path || mapping_at(address))
        return path;
    Mapping found = { mappings, segment->start, segment->end, (const void *)pl_request_plan(path, 0), 0 };
    if (found.plan && !find_bias(found.plan, segment, &found.bias))
        found.plan = NULL;
    *(mappings = pl_allocate(sizeof found)) = found;
    return path;
}

uint32_t pl_code_map_site_at(Addr address)
{
    const Mapping *mapping = mapping_at(address);
    if (!mapping || !mapping->plan)
        return PL_NO_SITE;
    for (uint32_t low = 0, high = mapping->plan->start_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        const PlFunctionStart *start = &mapping->plan->starts[middle];
        if (start->address + mapping->bias == address) {
            pl_simulated_sites[start->site].bias = mapping->bias;
            pl_simulated_sites[start->site].is_library = start->is_library;
            pl_simulated_sites[start->site].function = start->function;
            return start->site;
        }
        if (start->address + mapping->bias < address)
            low = middle + 1;
        else
            high = middle;
    }
    return PL_NO_SITE;
}

uint64_t pl_code_map_locate(Addr address)
{
    for (const Mapping *mapping = mappings; mapping; mapping = mapping->next) {
        const PlSimulationPlan *plan = mapping->plan;
        if (plan && address - mapping->bias >= plan->start && address - mapping->bias < plan->end)
            return PL_LOCATION(plan->object, address - mapping->bias);
    }
    return 0;
}

void pl_code_map_forget(Addr start, SizeT size)
{
    for (Mapping **link = &mappings, *mapping; (mapping = *link);) {
        if (mapping->start >= start + size || mapping->end < start) {
            link = &mapping->next;
        } else {
            *link = mapping->next;
            VG_(free)(mapping);
        }
    }
}
