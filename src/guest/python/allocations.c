/* SPDX-License-Identifier: MIT */
#include "guest/python/allocations.h"

#include "guest/python/agent.h"
#include "guest/python/layout.h"

/* Larger blocks, and empty ones, go on to malloc, where the agent counts them. */
enum { LARGEST_SMALL = 512 };

static const PyMemAllocatorDomain domains[] = { PYMEM_DOMAIN_MEM, PYMEM_DOMAIN_OBJ };
static PyMemAllocatorEx usual[2];

static void count(size_t bytes)
{
    if (bytes <= LARGEST_SMALL)
        pl_agent.allocated(bytes);
}

static void *allocate(void *context, size_t size)
{
    const PyMemAllocatorEx *next = context;
    count(size);
    return next->malloc(next->ctx, size);
}

static void *allocate_zeroed(void *context, size_t items, size_t size)
{
    const PyMemAllocatorEx *next = context;
    count(items * size);
    return next->calloc(next->ctx, items, size);
}

static void *reallocate(void *context, void *block, size_t size)
{
    const PyMemAllocatorEx *next = context;
    count(size);
    return next->realloc(next->ctx, block, size);
}

static void release(void *context, void *block)
{
    const PyMemAllocatorEx *next = context;
    next->free(next->ctx, block);
}

void pl_py_allocations_start(void)
{
    PyMemAllocatorEx raw;
    PyMem_GetAllocator(PYMEM_DOMAIN_RAW, &raw);
    for (size_t i = 0; i < sizeof domains / sizeof *domains; i++) {
        PyMemAllocatorEx current;
        PyMem_GetAllocator(domains[i], &current);
        /* With PYTHONMALLOC=malloc, there are no arenas. */
        if (current.malloc == raw.malloc || current.malloc == allocate)
            continue;
        usual[i] = current;
        PyMem_SetAllocator(domains[i],
                           &(PyMemAllocatorEx){ &usual[i], allocate, allocate_zeroed, reallocate, release });
    }
}
