/* emitter.h: writes the area that holds an object's trampolines, with its fix-ups and unwind rules.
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
} PlEmitter;

void pl_emitter_init(PlEmitter *emitter);
void pl_emitter_clear(PlEmitter *emitter);

static inline uint32_t pl_emitter_offset(const PlEmitter *emitter)
{
    return emitter->image->len;
}

#define PL_EMIT(emitter, ...)                                                                                \
    pl_emit_bytes(emitter, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))
void pl_emit_bytes(PlEmitter *emitter, const void *bytes, size_t size);
/** Emits four bytes, and returns their offset. */
uint32_t pl_emit_32(PlEmitter *emitter, uint32_t value);
/** Emits the run-time value of the object's @address. */
void pl_emit_address(PlEmitter *emitter, uint64_t address);
void pl_emitter_align(PlEmitter *emitter, unsigned alignment);
void pl_emitter_fix(PlEmitter *emitter, uint32_t offset, PlFixKind kind);

/** Sets the four bytes at @field to the distance from @origin to @destination; all are offsets in the area.
 */
void pl_emitter_link(PlEmitter *emitter, uint32_t field, uint32_t origin, uint32_t destination);
/** The same, to an @address in the object. */
void pl_emitter_link_object(PlEmitter *emitter, uint32_t field, uint32_t origin, uint64_t address);

/** From here on, an unwinder is to carry on as if at the object's @address, once it has popped @pushed bytes.
 */
void pl_emitter_stands_for(PlEmitter *emitter, uint64_t address, uint8_t pushed);

/** The copy of the instruction at @address starts here; 0 marks the start of a function's. */
void pl_emitter_note_copy(PlEmitter *emitter, uint64_t address);

/** Appends the unwind rules and the table of copies, and tells @header where they are. */
void pl_emitter_finish(PlEmitter *emitter, PlPlan *header);
