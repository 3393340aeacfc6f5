/* SPDX-License-Identifier: MIT
 * pure_reads.h: those reads of guest/wire/reads.h that only compute, which the simulator runs too. */
#pragma once

#include "guest/agent/system.h"
#include "guest/wire/reads.h"

static inline bool pl_is_among(uint64_t number, const uint64_t *bounds, uint64_t count)
{
    uint64_t passed = 0;
    while (passed < count) {
        uint64_t middle = (passed + count) / 2;
        if (bounds[middle] <= number)
            passed = middle + 1;
        else
            count = middle;
    }
    return passed % 2;
}

/** As far as the two pointers alone can tell. */
static inline bool pl_could_be_array(uint64_t start, uint64_t end, uint64_t element_size)
{
    return start >= PL_PAGE && start <= end && !(end >> PL_ADDRESS_BITS) && (end - start) % element_size == 0;
}

/** The value of @read from @a, which is not missing, and @b. */
static inline uint64_t pl_read_without_memory(const PlReads *plan, const PlRead *read, uint64_t a, uint64_t b)
{
    switch (read->kind) {
    case PL_READ_ADD:
        return b == PL_MISSING ? b : a + b * read->offset;
    case PL_READ_PRODUCT:
        return b == PL_MISSING ? b : (int64_t)(a | b) < 0 ? 0 : a * b;
    case PL_READ_IF_WITHIN:
        return b - read->offset < read->limit ? a : PL_MISSING;
    case PL_READ_IF_BITS:
        return b != PL_MISSING && (b & read->limit) == (uint64_t)read->offset ? a : PL_MISSING;
    case PL_READ_IF_AMONG:
        return pl_is_among(b, (const uint64_t *)(plan->reads + plan->count) + read->offset, read->limit)
                   ? a
                   : PL_MISSING;
    default:
        return PL_MISSING;
    }
}
