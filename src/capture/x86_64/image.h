/* image.h: an object's bytes by address, as they are in its file. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end;
} PlRange;

static inline gboolean pl_range_has(PlRange range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

typedef struct {
    PlRange range;
    const uint8_t *bytes;
    gboolean is_code;
} PlSegment;

typedef struct {
    GArray *segments;  /**< PlSegment */
    GArray *starts;    /**< uint64_t, rising: where functions and their parts are known to begin. */
    GArray *functions; /**< PlRange, by rising start: what symbols declare to be code. */
} PlImage;

/** The segment that holds @address, or NULL. */
const PlSegment *pl_image_segment(const PlImage *image, uint64_t address);

/** Copies @size bytes at @address, if they are all there. */
gboolean pl_image_read(const PlImage *image, uint64_t address, void *to, size_t size);

/** From the last known start at or before @address to the next one. Empty outside code. */
PlRange pl_image_extent(const PlImage *image, uint64_t address);

/** The same among other @marks (uint64_t, rising). */
PlRange pl_image_between(const PlImage *image, GArray *marks, uint64_t address);

/** Whether a symbol vouches for @address as code. Tables between functions decode as instructions too. */
gboolean pl_image_is_function(const PlImage *image, uint64_t address);

guint64 pl_image_code_bytes(const PlImage *image);
