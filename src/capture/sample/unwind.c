#include "capture/sample/unwind.h"

#include "capture/x86_64/code_scan.h"

#include <string.h>
#include <unistd.h>

enum {
    /* How far a return address is sought above code that has no frame rules. */
    MOST_SCANNED_WORDS = 1024,
    MOST_GUESSES = 8,
};

typedef struct {
    const PlAddressSpace *space;
    const PlProbeMap *probes;
    const PlSample *sample;
    guint64 registers[PL_DWARF_REGISTERS];
    PlCodeAddress *frames;
    guint count;
    size_t wanted_size; /* of the copy of the stack, had it been long enough for the next frame */
} StackWalk;

static gboolean read_stack(guint64 address, guint64 *word, gpointer data)
{
    StackWalk *walk = data;
    const PlSample *sample = walk->sample;
    guint64 top = sample->registers[PL_DWARF_SP], offset = address - top;
    if (offset < sample->stack_size && offset + sizeof *word <= sample->stack_size) {
        memcpy(word, sample->stack + offset, sizeof *word);
        return TRUE;
    }
    if (offset <= PL_SAMPLE_STACK_BYTES - sizeof *word)
        walk->wanted_size = MAX(walk->wanted_size, offset + sizeof *word);
    return FALSE;
}

static PlUnwindStep step_in_file(StackWalk *walk, const PlCodeRange *range, guint64 pc)
{
    return range->file->rules
               ? pl_frame_rules_step(range->file->rules, pc - range->bias, walk->registers, read_stack, walk)
               : PL_STEP_NO_RULES;
}

static void add_probes_frame(StackWalk *walk)
{
    if (!walk->count)
        walk->frames[walk->count++] = (PlCodeAddress){ NULL, PL_PSEUDO_PROBES };
}

/* A stub's rules find its return address in the agent's memory, which the sample lacks. */
static PlUnwindStep step_in_agent(StackWalk *walk, const PlCodeRange *range, guint64 pc)
{
    add_probes_frame(walk);
    PlUnwindStep step = step_in_file(walk, range, pc);
    guint64 return_address = step == PL_STEP_NO_RETURN_ADDRESS ? pl_probe_map_stub(walk->probes, pc) : 0;
    if (!return_address)
        return step;
    walk->registers[PL_DWARF_PC] = return_address;
    walk->registers[PL_DWARF_SP] -= PL_STUB_STACK_SKEW;
    return PL_STEP_TO_CALLER;
}

/* While a call is being counted, the stack is as at the function's entry. */
static PlUnwindStep step_in_trampoline(StackWalk *walk, guint64 original)
{
    guint64 *registers = walk->registers;
    if (original) {
        registers[PL_DWARF_PC] = original;
        return PL_STEP_TO_INTERRUPTED;
    }
    add_probes_frame(walk);
    registers[PL_DWARF_SP] += sizeof(guint64);
    return read_stack(registers[PL_DWARF_SP] - sizeof(guint64), &registers[PL_DWARF_PC], walk)
               ? PL_STEP_TO_CALLER
               : PL_STEP_NO_RETURN_ADDRESS;
}

/* Notes the frame at @pc, and moves the registers to the one that it was called from. */
static PlUnwindStep take_frame(StackWalk *walk, guint64 pc)
{
    const PlCodeRange *range = pl_address_space_find(walk->space, pc);
    guint64 original;
    if (range && range->file && range->file->is_agent)
        return step_in_agent(walk, range, pc);
    if (range && range->file) {
        walk->frames[walk->count++] = (PlCodeAddress){ range->file, pc - range->bias };
        return step_in_file(walk, range, pc);
    }
    if (range && pl_probe_map_trampoline(walk->probes, pc, &original))
        return step_in_trampoline(walk, original);
    if (range || !walk->count)
        walk->frames[walk->count++] = (PlCodeAddress){ NULL, PL_PSEUDO_UNKNOWN };
    return PL_STEP_NO_RULES;
}

/* Returns how the walk ended. */
static PlUnwindStep walk_from(StackWalk *walk, guint64 pc, guint64 sp, PlUnwindStep step)
{
    memcpy(walk->registers, walk->sample->registers, sizeof walk->registers);
    walk->registers[PL_DWARF_PC] = pc;
    walk->registers[PL_DWARF_SP] = sp;
    walk->wanted_size = 0;
    for (guint steps = 0;
         step <= PL_STEP_TO_INTERRUPTED && walk->count < PL_MOST_FRAMES - 1 && steps < 2 * PL_MOST_FRAMES;
         steps++) {
        /* A return address may lie past the end of its function, so look at the call before it. */
        pc = walk->registers[PL_DWARF_PC];
        step = pc || !walk->count ? take_frame(walk, pc - (step == PL_STEP_TO_CALLER)) : PL_STEP_OUTERMOST;
    }
    return step;
}

static gboolean follows_call(const PlAddressSpace *space, guint64 address)
{
    const PlCodeRange *range = pl_address_space_find(space, address);
    guint8 code[PL_CALL_WINDOW];
    return range && range->file && range->file->path &&
           pread(range->file->descriptor, code, sizeof code,
                 address - sizeof code - range->start + range->file_offset) == sizeof code &&
           pl_code_may_end_in_call(code);
}

/* Hand-written assembly and generated code often have no rules. The nearest word on the stack that could be a
 * return address, and from which the rules lead on without fault, is taken for theirs. */
static PlUnwindStep guess_caller(StackWalk *walk)
{
    const PlSample *sample = walk->sample;
    size_t words = MIN(sample->stack_size / sizeof(guint64), MOST_SCANNED_WORDS);
    for (size_t i = 0, guesses = 0; i < words && guesses < MOST_GUESSES; i++) {
        guint64 word = ((const guint64 *)sample->stack)[i];
        if (!follows_call(walk->space, word))
            continue;
        guesses++;
        walk->count = 1;
        PlUnwindStep end =
            walk_from(walk, word, sample->registers[PL_DWARF_SP] + (i + 1) * sizeof word, PL_STEP_TO_CALLER);
        if (end != PL_STEP_NO_RULES && walk->count > 2)
            return end;
    }
    walk->count = 1;
    return PL_STEP_NO_RULES;
}

guint pl_unwind(const PlAddressSpace *space, const PlProbeMap *probes, const PlSample *sample,
                PlCodeAddress frames[PL_MOST_FRAMES])
{
    StackWalk walk = { .space = space, .probes = probes, .sample = sample, .frames = frames };
    PlUnwindStep end = walk_from(&walk, sample->registers[PL_DWARF_PC], sample->registers[PL_DWARF_SP],
                                 PL_STEP_TO_INTERRUPTED);
    if (end == PL_STEP_NO_RULES && walk.count == 1)
        end = guess_caller(&walk);
    /* A large frame often has a page that nothing has touched. Once it is mapped, later samples get past it.
     * What is read now is not used, since the thread has run on. */
    if (end == PL_STEP_NO_RETURN_ADDRESS && walk.wanted_size > sample->stack_size)
        pl_address_space_fault_in(space, sample->registers[PL_DWARF_SP] + sample->stack_size,
                                  walk.wanted_size - sample->stack_size);
    if (end != PL_STEP_OUTERMOST)
        frames[walk.count++] = (PlCodeAddress){ NULL, PL_PSEUDO_TRUNCATED };
    return walk.count;
}
