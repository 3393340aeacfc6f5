#include "capture/inspect/callers.h"

#include "capture/x86_64/branches.h"
#include "capture/x86_64/code_scan.h"

enum { MOST_VISITED = 64 };

const PlFunction *pl_callers_direct_callee(PlBinary *binary, uint64_t return_address)
{
    uint64_t target;
    const PlFunction *function = pl_direct_call_before(&binary->image, return_address, &target)
                                     ? pl_functions_at(binary, target)
                                     : NULL;
    return function && function->code.start == target ? function : NULL;
}

typedef struct {
    PlBinary *binary;
    const PlFunction *jumper;
    GHashTable *callees;
} Sought;

static gboolean is_sought(uint64_t address, gpointer data)
{
    const Sought *sought = data;
    const PlFunction *function = pl_functions_at(sought->binary, address);
    return function != sought->jumper && g_hash_table_contains(sought->callees, function);
}

gboolean pl_callers_may_jump_to(PlBinary *binary, const PlFunction *function, GHashTable *callees)
{
    Sought sought = { binary, function, callees };
    return function->exits.tail_callees ||
           pl_branches_may_leave(&binary->image, function->code, is_sought, &sought) ||
           pl_branches_may_leave(&binary->image, function->cold, is_sought, &sought);
}

gboolean pl_callers_jumps_to(PlBinary *binary, const PlFunction *function, const PlFunction *callee)
{
    GHashTable *callees = pl_functions_exits(binary, function)->tail_callee_set;
    return callees && g_hash_table_contains(callees, callee);
}

const PlFunction *pl_callers_through_tail_calls(PlBinary *binary, uint64_t return_address,
                                                const PlBinary *callee_binary, const PlFunction *callee)
{
    const PlFunction *called = pl_callers_direct_callee(binary, return_address);
    if (!called || called == callee)
        return NULL;
    /* The shortest chain of jumps is the likeliest. */
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_ptr_array_add(reached, (gpointer)called);
    for (guint i = 0; binary == callee_binary && i < reached->len; i++) {
        if (pl_callers_jumps_to(binary, reached->pdata[i], callee))
            return reached->pdata[i];
        const GPtrArray *further = pl_functions_exits(binary, reached->pdata[i])->tail_callees;
        for (guint k = 0; k < further->len && reached->len < MOST_VISITED; k++)
            if (!g_ptr_array_find(reached, further->pdata[k], NULL))
                g_ptr_array_add(reached, further->pdata[k]);
    }
    return called;
}
