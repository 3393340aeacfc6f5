/* SPDX-License-Identifier: MIT */
#include "guest/agent/loader.h"

#include "guest/agent/objects.h"
#include "guest/agent/patch.h"
#include "guest/agent/region_api.h"
#include "guest/agent/requests.h"
#include "guest/agent/spare_areas.h"
#include "guest/agent/stubs.h"

#include <link.h>

#pragma weak _r_debug
extern void __asan_init(void) __attribute__((weak, visibility("default")));

static const struct r_debug *loader;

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

static PlLoadedObject *entry_of(const struct link_map *map)
{
    for (PlLoadedObject *object = pl_objects; object < pl_objects + pl_object_count; object++)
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

static void take_plan(PlLoadedObject *object, const PlPlan *plan, char *area)
{
    if (plan->thread_count)
        pl_libc_thread_count = (const uint32_t *)(object->bias + plan->thread_count);
    object->area = area;
    if (area)
        pl_session_log((PlCodeEntry){ .address = (uint64_t)area,
                                      .value = object->bias,
                                      .plan = (const uint8_t *)plan - pl_session->arena });
    pl_store(&object->plan, plan);
}

static void add(struct link_map *map)
{
    PlLoadedObject *object = entry_of(NULL);
    if (!object && pl_object_count < PL_MAX_OBJECTS) {
        object = &pl_objects[pl_object_count];
        pl_store(&pl_object_count, pl_object_count + 1);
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
    if (!pl_settings.is_attached) /* A region may hold on to its span after the session is gone. */
        pl_region_api_open(object->bias + plan->api_pointers, plan->api_pointers_size);
    take_plan(object, plan, pl_patch_object(plan, object->bias));
}

static void forget(PlLoadedObject *object)
{
    const PlPlan *plan = object->plan;
    pl_store(&object->plan, NULL);
    if (plan && object->area && !pl_sandbox)
        pl_syscall(SYS_munmap, object->area, plan->image_size);
    object->map = NULL;
}

void pl_loader_update(void)
{
    if (!loader || loader->r_state != RT_CONSISTENT)
        return;
    __atomic_fetch_add(&pl_patchers, 1, __ATOMIC_SEQ_CST);
    for (PlLoadedObject *object = pl_objects; object < pl_objects + pl_object_count; object++)
        object->is_loaded = false;
    for (struct link_map *map = loader->r_map; map; map = map->l_next) {
        PlLoadedObject *object = entry_of(map);
        if (object)
            object->is_loaded = true;
    }
    for (PlLoadedObject *object = pl_objects; object < pl_objects + pl_object_count; object++)
        if (object->map && !object->is_loaded)
            forget(object);
    for (struct link_map *map = loader->r_map; map; map = map->l_next)
        if (!entry_of(map))
            add(map);
    __atomic_fetch_sub(&pl_patchers, 1, __ATOMIC_SEQ_CST);
}

void pl_loader_take_over(const void *state)
{
    loader = state;
    for (PlLoadedObject *object = pl_objects; object < pl_objects + pl_object_count; object++)
        if (object->plan)
            take_plan(object, object->plan, pl_patch_prepare(object->plan, object->bias));
}

void pl_loader_let_go(void)
{
    uint32_t count = pl_object_count;
    loader = NULL;
    pl_patchers = 0; /* A fork may have left one behind. */
    pl_store(&pl_object_count, 0);
    for (PlLoadedObject *object = pl_objects; object < pl_objects + count; object++) {
        if (object->plan)
            pl_stubs_remember_unwinder(object->plan, object->bias);
        if (object->plan && object->area)
            pl_spare_areas_add(object->plan, object->bias, object->area);
        object->map = NULL;
        object->plan = NULL;
    }
}
