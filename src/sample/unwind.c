#include "sample/unwind.h"

#include <string.h>
#include <unistd.h>

enum {
    /* How far a return address is sought above code that has no frame rules. */
    MOST_SCANNED_WORDS = 1024,
    MOST_GUESSES = 8,
    RED_ZONE = 128,
};

/* libdw keeps one argument for the life of a Dwfl, so the walk in hand is found here. */
static __thread struct Walk {
    PlSpace *space;
    const PlSample *sample;
    guint64 registers[PL_SAMPLE_REGISTERS];
    PlSpot *spots;
    guint count, steps;
    guint64 last_pc;
    size_t wanted_size;    /* of the copy of the stack, had it been long enough for the next frame */
    gboolean is_lost;      /* It met code without frame rules. */
    gboolean is_truncated; /* It ran out of stack, or of room. */
} walk;

static pid_t next_thread(G_GNUC_UNUSED Dwfl *dwfl, G_GNUC_UNUSED void *unused, void **thread)
{
    if (*thread)
        return 0;
    *thread = &walk;
    return walk.space->pid;
}

/* A measured call returns through a stub, whose rule finds the real return address in the agent's memory. */
static gboolean is_in_agent(Dwfl *dwfl, guint64 address)
{
    const PlCodeRange *range = pl_space_find(walk.space, walk.last_pc);
    return range && range->file && range->file->is_agent &&
           dwfl_addrmodule(dwfl, address) == dwfl_addrmodule(dwfl, walk.last_pc);
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, G_GNUC_UNUSED void *unused)
{
    const PlSample *sample = walk.sample;
    guint64 top = sample->registers[PL_SAMPLE_SP], offset = address - top;
    if (offset < sample->stack_size && offset + sizeof *word <= sample->stack_size) {
        memcpy(word, sample->stack + offset, sizeof *word);
        return true;
    }
    /* In an epilogue, the rules still point at a register's place after it has been popped. */
    if (top - address <= RED_ZONE) {
        *word = 0;
        return true;
    }
    if (is_in_agent(dwfl, address) && pl_space_read(walk.space, address, word))
        return true;
    if (offset <= PL_SAMPLE_STACK_BYTES - sizeof *word)
        walk.wanted_size = MAX(walk.wanted_size, offset + sizeof *word);
    walk.is_truncated = TRUE;
    return false;
}

static bool set_registers(Dwfl_Thread *thread, G_GNUC_UNUSED void *unused)
{
    return dwfl_thread_state_registers(thread, 0, PL_SAMPLE_REGISTERS, walk.registers);
}

/* Loading it would hold up the samples, and the rules that matter are in the file itself. */
static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                              G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found)
{
    return -1;
}

static Dwfl *dwfl_of(PlSpace *space)
{
    static const Dwfl_Callbacks files = { .find_debuginfo = find_no_debug_file };
    static const Dwfl_Thread_Callbacks threads = { .next_thread = next_thread,
                                                   .memory_read = read_memory,
                                                   .set_initial_registers = set_registers };
    if (space->dwfl)
        return space->dwfl;
    space->dwfl = dwfl_begin(&files);
    for (guint i = 0; i < space->ranges->len; i++) {
        const PlCodeRange *range = &g_array_index(space->ranges, PlCodeRange, i);
        const PlCodeRange *before = i ? range - 1 : NULL;
        if (range->file && range->file->path && pl_space_find(space, range->start) == range &&
            !(before && before->file == range->file && before->bias == range->bias))
            dwfl_report_elf(space->dwfl, range->file->name, range->file->path, -1, range->bias, true);
    }
    dwfl_report_end(space->dwfl, NULL, NULL);
    dwfl_attach_state(space->dwfl, NULL, space->pid, &threads, NULL);
    return space->dwfl;
}

static gboolean has_rules(Dwfl *dwfl, guint64 pc)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, pc);
    Dwarf_Frame *frame = NULL;
    Dwarf_Addr bias;
    Dwarf_CFI *rules = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
    gboolean is_found = rules && dwarf_cfi_addrframe(rules, pc - bias, &frame) == 0;
    if (!is_found && module && (rules = dwfl_module_dwarf_cfi(module, &bias)))
        is_found = dwarf_cfi_addrframe(rules, pc - bias, &frame) == 0;
    free(frame);
    return is_found;
}

/* Returns whether the walk can go on from @pc. */
static gboolean add_spot(guint64 pc)
{
    const PlCodeRange *range = pl_space_find(walk.space, pc);
    gboolean is_probe = pl_space_is_probe(walk.space, range), has_file = range && range->file;
    if (is_probe && !walk.count)
        walk.spots[walk.count++] = (PlSpot){ NULL, PL_SPOT_PROBES };
    else if (!is_probe && (range || !walk.count))
        walk.spots[walk.count++] =
            has_file ? (PlSpot){ range->file, pc - range->bias } : (PlSpot){ NULL, PL_SPOT_UNKNOWN };
    walk.last_pc = pc;
    walk.is_truncated = walk.count == PL_MOST_FRAMES - 1 || ++walk.steps > 2 * PL_MOST_FRAMES;
    walk.is_lost = !has_file || !has_rules(walk.space->dwfl, pc);
    return !walk.is_lost && !walk.is_truncated;
}

static int take_frame(Dwfl_Frame *frame, G_GNUC_UNUSED void *unused)
{
    Dwarf_Addr pc;
    if (!dwfl_frame_pc(frame, &pc, NULL))
        return DWARF_CB_ABORT;
    /* A return address may lie past the end of its function, so look at the call before it. */
    return add_spot(pc - (walk.steps > 0)) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void walk_from(guint64 pc, guint64 sp)
{
    walk.registers[PL_SAMPLE_PC] = pc;
    walk.registers[PL_SAMPLE_SP] = sp;
    walk.steps = walk.wanted_size = 0;
    walk.is_lost = walk.is_truncated = FALSE;
    dwfl_getthread_frames(walk.space->dwfl, walk.space->pid, take_frame, NULL);
}

/* Whether the code before @address ends in a direct call, or an indirect one of any length. */
static gboolean follows_call(guint64 address)
{
    enum { DIRECT = 0xe8, DIRECT_SIZE = 5, INDIRECT = 0xff, OPERATION_MASK = 0x38, CALL_OPERATION = 0x10 };
    const PlCodeRange *range = pl_space_find(walk.space, address);
    guint8 code[sizeof(guint64)];
    if (!range || !range->file || !range->file->path ||
        pread(range->file->descriptor, code, sizeof code,
              address - sizeof code - range->start + range->file_offset) != sizeof code)
        return FALSE;
    for (size_t i = 1; i + 1 < sizeof code; i++)
        if (code[i] == INDIRECT && (code[i + 1] & OPERATION_MASK) == CALL_OPERATION)
            return TRUE;
    return code[sizeof code - DIRECT_SIZE] == DIRECT;
}

/* Trampolines and hand-written assembly have no rules here. The nearest word on the stack that could be a
 * return address, and from which the rules lead on without fault, is taken for theirs. */
static void guess_caller(void)
{
    const PlSample *sample = walk.sample;
    size_t words = MIN(sample->stack_size / sizeof(guint64), MOST_SCANNED_WORDS);
    for (size_t i = 0, guesses = 0; i < words && guesses < MOST_GUESSES; i++) {
        guint64 word = ((const guint64 *)sample->stack)[i];
        if (!follows_call(word))
            continue;
        guesses++;
        walk.count = 1;
        walk_from(word - 1, sample->registers[PL_SAMPLE_SP] + (i + 1) * sizeof word);
        if (!walk.is_lost && walk.count > 2)
            return;
    }
    walk.count = 1;
    walk.is_lost = TRUE;
}

guint pl_unwind(PlSpace *space, const PlSample *sample, PlSpot spots[PL_MOST_FRAMES])
{
    walk = (struct Walk){ .space = space, .sample = sample, .spots = spots };
    memcpy(walk.registers, sample->registers, sizeof walk.registers);
    dwfl_of(space);
    walk_from(sample->registers[PL_SAMPLE_PC], sample->registers[PL_SAMPLE_SP]);
    if (!walk.count)
        add_spot(sample->registers[PL_SAMPLE_PC]);
    if (walk.is_lost && walk.count == 1)
        guess_caller();
    /* A large frame often has a page that nothing has touched. Once it is mapped, later samples get past it.
     * What is read now is not used, since the thread has run on. */
    if (walk.is_truncated && walk.wanted_size > sample->stack_size)
        pl_space_fault_in(space, sample->registers[PL_SAMPLE_SP] + sample->stack_size,
                          walk.wanted_size - sample->stack_size);
    if (walk.is_lost || walk.is_truncated)
        spots[walk.count++] = (PlSpot){ NULL, PL_SPOT_TRUNCATED };
    return walk.count;
}
