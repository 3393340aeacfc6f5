/* SPDX-License-Identifier: MIT */
#include "guest/agent/callers.h"

#include "guest/agent/objects.h"
#include "guest/agent/unwinders.h"

/* .eh_frame_hdr, in the one encoding for which the recorder names it. Offsets count from its start. */
typedef struct {
    uint32_t encodings, frames, count;
    struct {
        int32_t start, rules;
    } entries[];
} FrameIndex;

/* The start of a frame description entry, in the encoding that compilers use. */
typedef struct {
    uint32_t length, common;
    int32_t start; /* from this field */
    uint32_t size;
} FrameRules;

/* Both ends count: a call may be a function's last instruction, and makecontext() returns to a first. */
static bool has_rules(const FrameIndex *index, uint64_t address)
{
    uint32_t passed = 0;
    for (uint32_t end = index->count; passed < end;) {
        uint32_t middle = (passed + end) / 2;
        if ((uint64_t)index + index->entries[middle].start <= address)
            passed = middle + 1;
        else
            end = middle;
    }
    if (!passed)
        return false;
    uint64_t start = (uint64_t)index + index->entries[passed - 1].start;
    const FrameRules *rules = (const FrameRules *)((const char *)index + index->entries[passed - 1].rules);
    return (uint64_t)&rules->start + rules->start == start && address - start <= rules->size;
}

bool pl_caller_bears_stub(uint64_t return_address)
{
    uint64_t bias;
    const PlPlan *plan = pl_objects_plan_at(return_address, &bias);
    if (!plan)
        return pl_is_in_agent(return_address);
    return !plan->lists_returns &&
           (!plan->frame_index || has_rules((const FrameIndex *)(bias + plan->frame_index), return_address));
}
