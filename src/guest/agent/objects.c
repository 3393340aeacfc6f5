/* SPDX-License-Identifier: MIT */
#include "guest/agent/objects.h"

#include "guest/agent/system.h"
#include "guest/wire/reads.h"

PlLoadedObject pl_objects[PL_MAX_OBJECTS];
uint32_t pl_object_count;
const uint32_t *pl_libc_thread_count;

const PlPlan *pl_objects_plan_at(uint64_t address, uint64_t *bias)
{
    for (const PlLoadedObject *object = pl_objects; object < pl_objects + pl_load(&pl_object_count);
         object++) {
        const PlPlan *plan = pl_load(&object->plan);
        *bias = object->bias;
        if (plan && address - *bias >= plan->start && address - *bias < plan->end)
            return plan;
    }
    return NULL;
}

uint64_t pl_objects_locate(uint64_t address)
{
    uint64_t bias;
    const PlPlan *plan = pl_objects_plan_at(address, &bias);
    return plan ? PL_LOCATION(plan->object, address - bias) : 0;
}

uint64_t pl_objects_thread_count(void)
{
    return pl_libc_thread_count ? __atomic_load_n(pl_libc_thread_count, __ATOMIC_RELAXED) : PL_MISSING;
}

static const PlLoadedObject *owner_of_area(uint64_t address)
{
    for (const PlLoadedObject *object = pl_objects; object < pl_objects + pl_load(&pl_object_count);
         object++) {
        const PlPlan *plan = pl_load(&object->plan);
        if (plan && object->area && address - (uint64_t)object->area < plan->image_size)
            return object;
    }
    return NULL;
}

bool pl_objects_has_trampoline_at(uint64_t address)
{
    return owner_of_area(address);
}

bool pl_objects_find_trampoline(uint64_t address, struct dl_find_object *found)
{
    const PlLoadedObject *object = owner_of_area(address);
    if (!object)
        return false;
    found->dlfo_flags = 0;
    found->dlfo_map_start = object->area;
    found->dlfo_map_end = object->area + object->plan->image_size;
    found->dlfo_link_map = object->map;
    found->dlfo_eh_frame = object->area + object->plan->unwind_table;
    return true;
}

static const PlCopy *end_of_copies(const PlLoadedObject *object)
{
    return (const PlCopy *)(object->area + object->plan->copies) + object->plan->copy_count;
}

const PlCopy *pl_objects_leave_copy(uint64_t *pc)
{
    const PlLoadedObject *object = owner_of_area(*pc);
    if (!object)
        return NULL;
    for (const PlCopy *end = end_of_copies(object), *copy = end - object->plan->copy_count; copy < end;
         copy++) {
        if (copy->address && (uint64_t)object->area + copy->offset == *pc) {
            *pc = object->bias + copy->address;
            return copy;
        }
    }
    return NULL;
}

void pl_objects_return_to_copy(const PlCopy *copy, uint64_t *pc)
{
    const PlLoadedObject *object = owner_of_area((uint64_t)copy);
    if (!object)
        return;
    while (copy[-1].address)
        copy--;
    for (; copy < end_of_copies(object) && copy->address; copy++)
        if (object->bias + copy->address == *pc) {
            *pc = (uint64_t)object->area + copy->offset;
            return;
        }
}
