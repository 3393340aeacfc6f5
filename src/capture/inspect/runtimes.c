#include "capture/inspect/runtimes.h"

#include "capture/inspect/debug.h"
#include "capture/x86_64/code_scan.h"

#include <string.h>

enum {
    LINKERS_RULES = 3, /* for _start, and for the two tables of calls to libraries */
    FUNCTIONS_PER_RULE = 10,
    LEAST_GENERATED_BYTES = 64 << 10,
    LEAST_LISTED_RETURNS = 16,
};

gboolean pl_runtime_expects_unwind_rules(const PlBinary *binary)
{
    return binary->frame_index &&
           binary->unwind_starts->len > LINKERS_RULES + binary->functions->len / FUNCTIONS_PER_RULE;
}

gboolean pl_runtime_generated(PlBinary *binary, uint64_t address)
{
    PlRange stretch = pl_image_between(&binary->image, binary->unwind_starts, address);
    Dwarf_Die function;
    return pl_runtime_expects_unwind_rules(binary) && stretch.end - stretch.start >= LEAST_GENERATED_BYTES &&
           !(pl_debug_of(binary) && pl_debug_function(binary->debug, address, &function));
}

/* Jump tables and mere numbers point into functions too, but seldom just behind a call. */
gboolean pl_runtime_lists_returns(const PlBinary *binary)
{
    const PlImage *image = &binary->image;
    guint inner = 0, returns = 0;
    for (guint i = 0; i < image->segments->len; i++) {
        const PlSegment *segment = &g_array_index(image->segments, PlSegment, i);
        if (!pl_range_has(binary->writable, segment->range.start))
            continue;
        for (uint64_t at = -segment->range.start % sizeof at;
             at + sizeof at <= segment->range.end - segment->range.start; at += sizeof at) {
            uint64_t word, callee;
            memcpy(&word, segment->bytes + at, sizeof word);
            PlRange extent = pl_image_extent(image, word);
            if (!extent.end || extent.start == word)
                continue;
            inner++;
            returns +=
                pl_direct_call_before(image, word, &callee) && pl_image_extent(image, callee).start == callee;
        }
    }
    return returns >= LEAST_LISTED_RETURNS && returns > inner / 4;
}
