#include "capture/record/early_calls.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HELD = 128, FIRST_KEPT = 2, SLOWEST_KEPT = 3 };

static int slowest_first(const void *left, const void *right)
{
    const PlEarlyCall *a = *(PlEarlyCall *const *)left, *b = *(PlEarlyCall *const *)right;
    return (a->call.ticks < b->call.ticks) - (a->call.ticks > b->call.ticks);
}

void pl_early_calls_thin(GPtrArray *calls)
{
    if (calls->len <= FIRST_KEPT + SLOWEST_KEPT)
        return;
    qsort(calls->pdata + FIRST_KEPT, calls->len - FIRST_KEPT, sizeof *calls->pdata, slowest_first);
    g_ptr_array_set_size(calls, FIRST_KEPT + SLOWEST_KEPT);
}

void pl_early_calls_add(GPtrArray **calls, struct PlArcSum *arc, guint32 run, const PlRingCall *call)
{
    if (!*calls)
        *calls = g_ptr_array_new_with_free_func(g_free);
    if ((*calls)->len == MOST_HELD)
        pl_early_calls_thin(*calls);
    size_t size = call->words * sizeof(uint64_t);
    PlEarlyCall *early = g_malloc(offsetof(PlEarlyCall, call) + size);
    early->arc = arc;
    early->run = run;
    memcpy((char *)early + offsetof(PlEarlyCall, call), call, size);
    g_ptr_array_add(*calls, early);
}

void pl_early_calls_read(const PlFeaturePlan *plan, const uint64_t *registers, uint64_t *values)
{
    for (guint i = 0; i < plan->reads->len; i++) {
        const PlRead *read = &g_array_index(plan->reads, PlRead, i);
        values[i] = PL_MISSING;
        if (read->kind == PL_READ_REGISTER && read->offset < PL_SAVED_REGISTERS && !read->limit)
            values[i] = registers[read->offset];
        else if (read->kind == PL_READ_CONSTANT)
            values[i] = read->offset;
        else if (read->kind == PL_READ_ADD && values[read->a] != PL_MISSING && values[read->b] != PL_MISSING)
            values[i] = values[read->a] + values[read->b] * read->offset;
    }
}
