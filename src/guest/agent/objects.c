/* SPDX-License-Identifier: MIT */
#include "guest/agent/objects.h"

#include "guest/agent/patch.h"
#include "guest/agent/region_api.h"
#include "guest/agent/requests.h"
#include "guest/agent/stubs.h"
#include "guest/wire/reads.h"

#include <link.h>

enum { MOST_OBJECTS = 4096 };

typedef struct {
    struct link_map *map; /* NULL in a free entry */
    const PlPlan *plan;   /* Other threads read an entry only while this is set. */
    uint64_t bias;
    char *area;
    bool is_loaded;
} Object;

#pragma weak _r_debug
extern void __asan_init(void) __attribute__((weak, visibility("default")));

static const struct r_debug *loader;
static Object objects[MOST_OBJECTS];
static uint32_t object_count;
static const uint32_t *thread_count;

bool pl_loader_init(void)
{
    loader = &_r_debug;
    if (!loader || !loader->r_map)
        return false;
    /* A program that names _r_debug has a copy, which the loader does not keep up to date. */
    for (const ElfW(Dyn) *tag = loader->r_map->l_ld; tag && tag->d_tag != DT_NULL; tag++)
        if (tag->d_tag == DT_DEBUG && tag->d_un.d_ptr)
            loader = (const struct r_debug *)tag->d_un.d_ptr;
    return true;
}

static Object *entry_of(const struct link_map *map)
{
    for (Object *object = objects; object < objects + object_count; object++)
        if (object->map == map)
            return object;
    return NULL;
}

static bool is_file(const struct link_map *map)
{
    for (const char *letter = map->l_name; *letter; letter++)
        if (*letter == '/')
            return true;
    return map == loader->r_map;
}

static void add(struct link_map *map)
{
    Object *object = entry_of(NULL);
    if (!object && object_count < MOST_OBJECTS) {
        object = &objects[object_count];
        pl_store(&object_count, object_count + 1);
    }
    if (!object || pl_sandbox) {
        pl_session_lose(PL_LOSS_OBJECT);
        return;
    }
    object->map = map;
    object->bias = map->l_addr;
    object->area = NULL;
    if (map->l_ld == _DYNAMIC) {
        /* gcc's ASan refuses to run after any other library, but passes over one without a name. */
        if (__asan_init)
            map->l_name[0] = '\0';
        return;
    }

    const PlPlan *plan =
        is_file(map) ? pl_request_plan(map->l_name, (uint64_t)map->l_ld - map->l_addr) : NULL;
    if (!plan)
        return;
    if (plan->thread_count)
        thread_count = (const uint32_t *)(object->bias + plan->thread_count);
    if (plan->is_libunwind)
        pl_stubs_meet_libunwind(object->bias + plan->start, object->bias + plan->end);
    pl_region_api_open(object->bias + plan->api_pointers, plan->api_pointers_size);
    object->area = pl_patch_object(plan, object->bias);
    if (object->area)
        pl_session_log((PlCodeEntry){ .address = (uint64_t)object->area,
                                      .value = object->bias,
                                      .plan = (const uint8_t *)plan - pl_session->arena });
    pl_store(&object->plan, plan);
}

static void forget(Object *object)
{
    const PlPlan *plan = object->plan;
    pl_store(&object->plan, NULL);
    if (plan && object->area && !pl_sandbox)
        pl_syscall(SYS_munmap, object->area, plan->image_size);
    object->map = NULL;
}

void pl_loader_update(void)
{
    if (loader->r_state != RT_CONSISTENT)
        return;
    for (Object *object = objects; object < objects + object_count; object++)
        object->is_loaded = false;
    for (struct link_map *map = loader->r_map; map; map = map->l_next) {
        Object *object = entry_of(map);
        if (object)
            object->is_loaded = true;
    }
    for (Object *object = objects; object < objects + object_count; object++)
        if (object->map && !object->is_loaded)
            forget(object);
    for (struct link_map *map = loader->r_map; map; map = map->l_next)
        if (!entry_of(map))
            add(map);
}

const PlPlan *pl_objects_plan_at(uint64_t address, uint64_t *bias)
{
    for (const Object *object = objects; object < objects + pl_load(&object_count); object++) {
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

uint64_t pl_loader_thread_count(void)
{
    return thread_count ? __atomic_load_n(thread_count, __ATOMIC_RELAXED) : PL_MISSING;
}

static const Object *owner_of_area(uint64_t address)
{
    for (const Object *object = objects; object < objects + pl_load(&object_count); object++) {
        const PlPlan *plan = pl_load(&object->plan);
        if (plan && object->area && address - (uint64_t)object->area < plan->image_size)
            return object;
    }
    return NULL;
}

bool pl_objects_find_trampoline(uint64_t address, struct dl_find_object *found)
{
    const Object *object = owner_of_area(address);
    if (!object)
        return false;
    found->dlfo_flags = 0;
    found->dlfo_map_start = object->area;
    found->dlfo_map_end = object->area + object->plan->image_size;
    found->dlfo_link_map = object->map;
    found->dlfo_eh_frame = object->area + object->plan->unwind_table;
    return true;
}

static const PlCopy *end_of_copies(const Object *object)
{
    return (const PlCopy *)(object->area + object->plan->copies) + object->plan->copy_count;
}

const PlCopy *pl_objects_leave_copy(uint64_t *pc)
{
    const Object *object = owner_of_area(*pc);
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
    const Object *object = owner_of_area((uint64_t)copy);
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
