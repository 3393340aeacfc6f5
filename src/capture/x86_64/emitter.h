/* emitter.h: the image of an object's trampolines while it is being written, with its fix-ups and unwind
 * rules.
 */
#pragma once

#include "guest/wire/plan.h"

#include <glib.h>

enum { PL_OPCODE_JMP = 0xe9, PL_OPCODE_JMP_SHORT = 0xeb };

typedef struct {
    GByteArray *image;
    GArray *fixes;  /**< PlFix */
    GArray *copies; /**< PlCopy */
    GArray *frames; /**< private */
} PlAreaWriter;

void pl_area_init(PlAreaWriter *area);
void pl_area_clear(PlAreaWriter *area);

static inline uint32_t pl_area_offset(const PlAreaWriter *area)
{
    return area->image->len;
}

#define PL_EMIT(area, ...)                                                                                   \
    pl_area_emit(area, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))
void pl_area_emit(PlAreaWriter *area, const void *bytes, size_t size);
/** Emits four bytes, and returns their offset. */
uint32_t pl_area_emit32(PlAreaWriter *area, uint32_t value);
/** Emits the run-time value of the object's @address. */
void pl_area_emit_address(PlAreaWriter *area, uint64_t address);
void pl_area_align(PlAreaWriter *area, unsigned alignment);
void pl_area_fix(PlAreaWriter *area, uint32_t offset, PlFixKind kind);

/** Sets the four bytes at @field to the distance from @origin to @destination; all are offsets in the area.
 */
void pl_area_link(PlAreaWriter *area, uint32_t field, uint32_t origin, uint32_t destination);
/** The same, to an @address in the object. */
void pl_area_link_object(PlAreaWriter *area, uint32_t field, uint32_t origin, uint64_t address);

/** From here on, an unwinder is to carry on as if at the object's @address, once it has popped @pushed bytes.
 */
void pl_area_stands_for(PlAreaWriter *area, uint64_t address, uint8_t pushed);

/** The copy of the instruction at @address starts here; 0 marks the start of a function's. */
void pl_area_note_copy(PlAreaWriter *area, uint64_t address);

/** Appends the unwind rules and the table of copies, and tells @header where they are. */
void pl_area_finish(PlAreaWriter *area, PlPlan *header);
