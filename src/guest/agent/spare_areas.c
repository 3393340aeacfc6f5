/* SPDX-License-Identifier: MIT */
#include "guest/agent/spare_areas.h"

#include "guest/wire/resident.h"

typedef struct {
    uint64_t digest;
    char *area;
    uint32_t size, unwind_table;
} SpareArea;

static SpareArea spares[PL_MAX_OBJECTS];
static uint32_t count;

/* Of all that an area is made from: the fix-ups, the image and the bias. */
static uint64_t digest_of(const PlPlan *plan, uint64_t bias)
{
    const uint64_t *words = (const uint64_t *)((const PlPatch *)(plan + 1) + plan->patch_count);
    uint64_t digest = bias;
    for (size_t i = 0; i < (plan->fix_count * sizeof(PlFix) + plan->image_size) / sizeof *words; i++) {
        digest = (digest ^ words[i]) * 0x9e3779b97f4a7c15ULL;
        digest ^= digest >> 32;
    }
    return digest;
}

void pl_spare_areas_add(const PlPlan *plan, uint64_t bias, char *area)
{
    if (count < PL_MAX_OBJECTS)
        spares[count++] = (SpareArea){ digest_of(plan, bias), area, plan->image_size, plan->unwind_table };
}

char *pl_spare_areas_take(const PlPlan *plan, uint64_t bias)
{
    uint64_t digest = count ? digest_of(plan, bias) : 0;
    for (SpareArea *spare = spares; spare < spares + count; spare++) {
        if (spare->digest == digest) {
            char *area = spare->area;
            *spare = spares[--count];
            return area;
        }
    }
    return NULL;
}

bool pl_spare_areas_find(uint64_t address, struct dl_find_object *found)
{
    for (const SpareArea *spare = spares; spare < spares + count; spare++) {
        if (address - (uint64_t)spare->area < spare->size) {
            found->dlfo_flags = 0;
            found->dlfo_map_start = spare->area;
            found->dlfo_map_end = spare->area + spare->size;
            found->dlfo_link_map = NULL;
            found->dlfo_eh_frame = spare->area + spare->unwind_table;
            return true;
        }
    }
    return false;
}
