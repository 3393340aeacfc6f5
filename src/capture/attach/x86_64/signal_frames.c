#include "capture/attach/x86_64/signal_frames.h"

#include <string.h>
#include <sys/ucontext.h>
#include <unistd.h>

enum {
    MOST_HANDLER_BYTES = 1 << 20, /* of the stack that a handler and its callees take */
    MOST_STRETCHES = 16,
    USER_CODE_SEGMENT = 0x33,
    CONTEXT_FLAGS = 7,
    CONTEXT_ALIGNMENT = 16,
    MOST_FRAME_BYTES = 1024, /* without the vector registers, which lie just above */
};

/* The start of the kernel's struct ucontext. */
typedef struct {
    guint64 flags, link;
    stack_t stack;
    greg_t registers[NGREG];
    guint64 vector_state;
} Context;

static gboolean is_context(const Context *context, guint64 address)
{
    return context->flags <= CONTEXT_FLAGS && !context->link &&
           (guint16)context->registers[REG_CSGSFS] == USER_CODE_SEGMENT &&
           context->vector_state - address < MOST_FRAME_BYTES;
}

/* Searches up from @sp. Appends to @starts the stack pointers from which the search must go on. */
static void search(const PlProcess *process, const GArray *ranges, PlSignalFrame frame, guint64 sp,
                   GArray *starts, GArray *frames)
{
    const PlMemoryRange *range = pl_memory_range_at(ranges, sp);
    guint64 start = sp & -(guint64)CONTEXT_ALIGNMENT;
    size_t size = range ? MIN(range->end - start, MOST_HANDLER_BYTES) : 0;
    g_autofree guint8 *stack = g_malloc(size);
    ssize_t got = pread(process->memory, stack, size, (off_t)start);
    for (ssize_t offset = 0; offset + (ssize_t)sizeof(Context) <= got; offset += CONTEXT_ALIGNMENT) {
        const Context *context = (const Context *)(stack + offset);
        if (!is_context(context, start + offset))
            continue;
        G_STATIC_ASSERT((int)REG_RSP == PL_GENERAL_REGISTERS);
        memcpy(frame.registers, context->registers, sizeof frame.registers);
        frame.pc = context->registers[REG_RIP];
        frame.pc_address = start + offset + offsetof(Context, registers[REG_RIP]);
        g_array_append_val(frames, frame);
        guint64 interrupted = context->registers[REG_RSP];
        if (interrupted - start >= size || size == MOST_HANDLER_BYTES)
            g_array_append_val(starts, interrupted);
    }
}

void pl_signal_frames_find(const PlProcess *process, const GArray *ranges, const PlTracee *tracee,
                           GArray *frames)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_array_append_vals(starts, &tracee->registers.rsp, 1);
    for (guint i = 0; i < MIN(starts->len, MOST_STRETCHES); i++)
        search(process, ranges, (PlSignalFrame){ .tracee = tracee }, g_array_index(starts, guint64, i),
               starts, frames);
}
