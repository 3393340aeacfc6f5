#include "guest/simulator/x86_64/faster_helpers.h"

static uint64_t sum_differences(uint64_t a, uint64_t b)
{
    __asm__("psadbw %1, %0" : "+x"(a) : "x"(b));
    return a;
}

static uint64_t multiply_and_add(uint64_t a, uint64_t b)
{
    __asm__("pmaddwd %1, %0" : "+x"(a) : "x"(b));
    return a;
}

void pl_use_faster_helper(IRExpr *call)
{
    const IRCallee *callee = call->Iex.CCall.cee;
    void *faster = !VG_(strcmp)(callee->name, "amd64g_calculate_mmx_psadbw")    ? sum_differences
                   : !VG_(strcmp)(callee->name, "amd64g_calculate_mmx_pmaddwd") ? multiply_and_add
                                                                                : NULL;
    if (faster)
        call->Iex.CCall.cee = mkIRCallee(callee->regparms, callee->name, faster);
}
