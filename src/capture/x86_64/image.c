#include "capture/x86_64/image.h"

#include <string.h>

const PlSegment *pl_image_segment(const PlImage *image, uint64_t address)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const PlSegment *segment = &g_array_index(image->segments, PlSegment, i);
        if (pl_range_has(segment->range, address))
            return segment;
    }
    return NULL;
}

gboolean pl_image_read(const PlImage *image, uint64_t address, void *to, size_t size)
{
    const PlSegment *segment = pl_image_segment(image, address);
    if (!segment || size > segment->range.end - address)
        return FALSE;
    memcpy(to, segment->bytes + (address - segment->range.start), size);
    return TRUE;
}

/* How many of @sorted, whose elements each begin with an address, begin at or before @address. */
static guint count_up_to(GArray *sorted, uint64_t address)
{
    guint low = 0, high = sorted->len, size = g_array_get_element_size(sorted);
    while (low < high) {
        guint middle = (low + high) / 2;
        if (*(const uint64_t *)(sorted->data + (size_t)middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gboolean pl_image_is_function(const PlImage *image, uint64_t address)
{
    guint count = count_up_to(image->functions, address);
    return count && pl_range_has(g_array_index(image->functions, PlRange, count - 1), address);
}

PlRange pl_image_extent(const PlImage *image, uint64_t address)
{
    return pl_image_between(image, image->starts, address);
}

PlRange pl_image_between(const PlImage *image, GArray *marks, uint64_t address)
{
    const PlSegment *segment = pl_image_segment(image, address);
    if (!segment || !segment->is_code)
        return (PlRange){ 0 };
    const uint64_t *starts = (const uint64_t *)marks->data;
    guint low = count_up_to(marks, address);
    PlRange extent = segment->range;
    if (low > 0)
        extent.start = MAX(extent.start, starts[low - 1]);
    if (low < marks->len)
        extent.end = MIN(extent.end, starts[low]);
    return extent;
}

guint64 pl_image_code_bytes(const PlImage *image)
{
    guint64 bytes = 0;
    for (guint i = 0; i < image->segments->len; i++) {
        const PlSegment *segment = &g_array_index(image->segments, PlSegment, i);
        bytes += segment->is_code ? segment->range.end - segment->range.start : 0;
    }
    return bytes;
}
