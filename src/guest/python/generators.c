/* SPDX-License-Identifier: MIT */
#include "guest/python/generators.h"

#include "guest/python/agent.h"

/* The agent has room for only so many open calls, so past this the waiting ones are given up. */
enum { BUCKET_BITS = 12, MOST_WAITING = 1 << 13 };

typedef struct Waiting {
    struct Waiting *next;
    const PlPyFrame *frame;
    uint64_t id;
    uint32_t site;
} Waiting;

static Waiting pool[MOST_WAITING], *spare, *buckets[1 << BUCKET_BITS];
static unsigned pool_used;
static PyInterpreterState *recorded_interpreter;

static struct {
    PyTypeObject *type;
    destructor deallocate;
} kinds[] = { { &PyGen_Type, NULL }, { &PyCoro_Type, NULL }, { &PyAsyncGen_Type, NULL } };

/* The link to the entry of @frame, or the null one at the end of its bucket. */
static Waiting **find(const PlPyFrame *frame)
{
    Waiting **link = &buckets[(uintptr_t)frame * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
    while (*link && (*link)->frame != frame)
        link = &(*link)->next;
    return link;
}

/* Its id is 0 if there is none. */
static Waiting take(const PlPyFrame *frame)
{
    Waiting **link = find(frame), *entry = *link, taken = { 0 };
    if (entry) {
        taken = *entry;
        *link = entry->next;
        entry->next = spare;
        spare = entry;
    }
    return taken;
}

void pl_py_generator_yields(const PlPyFrame *frame, uint32_t site, uint64_t id)
{
    Waiting *entry = spare ? spare : pool_used < MOST_WAITING ? &pool[pool_used++] : NULL;
    if (!entry) {
        pl_agent.api->cancel(id);
        return;
    }
    pl_agent.suspend(id);
    spare = entry->next;
    *entry = (Waiting){ NULL, frame, id, site };
    *find(frame) = entry;
}

uint64_t pl_py_generator_resumes(const PlPyFrame *frame)
{
    uint64_t id = take(frame).id;
    if (id)
        pl_agent.take_up(id);
    return id;
}

static void deallocate(PyObject *generator)
{
    size_t kind = 0;
    while (kinds[kind].type != Py_TYPE(generator))
        kind++;
    const PlPyFrame *frame = (const PlPyFrame *)((char *)generator + pl_py.generators_frame);
    /* Another interpreter shares these types, and may have a GIL of its own. */
    bool waits = pool_used && PyInterpreterState_Get() == recorded_interpreter && *find(frame);
    kinds[kind].deallocate(generator);
    Waiting dropped = waits ? take(frame) : (Waiting){ 0 };
    if (!dropped.id)
        return;
    pl_agent.take_up(dropped.id);
    /* Resumptions may have gone unseen since its function was retired. */
    (pl_agent.is_retired(dropped.site) ? pl_agent.api->cancel : pl_agent.api->end)(dropped.id);
}

void pl_py_generators_start(void)
{
    recorded_interpreter = PyInterpreterState_Get();
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].type->tp_dealloc != deallocate)
            kinds[i].deallocate = kinds[i].type->tp_dealloc;
        kinds[i].type->tp_dealloc = deallocate;
    }
}
