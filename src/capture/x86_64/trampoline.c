#include "capture/x86_64/trampoline.h"

#include "capture/x86_64/relocate.h"
#include "guest/wire/slab.h"

#include <string.h>

enum { CODE_ALIGNMENT = 16 };

/* The red zone is free at a function's entry, and safe from signals. The flags are dead there. */
#define SAVE_RAX_RCX 0x48, 0x89, 0x44, 0x24, 0xf8, 0x48, 0x89, 0x4c, 0x24, 0xf0
#define RESTORE_RAX_RCX 0x48, 0x8b, 0x44, 0x24, 0xf8, 0x48, 0x8b, 0x4c, 0x24, 0xf0

typedef struct {
    const PlImage *image;
    PlEmitter emitter;
    GArray *patches;
} TrampolineWriter;

/* Emits a PlProbe whose `resume` is still to be linked, and returns its offset. */
static uint32_t emit_probe(TrampolineWriter *writer, const PlTarget *target, PlHook hook)
{
    const PlDetour *detour = &target->detour;
    pl_emitter_align(&writer->emitter, sizeof(uint64_t));
    uint32_t offset = pl_emitter_offset(&writer->emitter);
    gboolean is_removable = !target->hook && detour->jump == target->code.start && !detour->island_count;
    PlProbe probe = {
        .site = target->site,
        .area = -(int32_t)offset,
        .hook = hook,
        .flags = (target->count_only ? PL_PROBE_COUNT_ONLY : 0) | (is_removable ? PL_PROBE_REMOVABLE : 0),
    };
    pl_image_read(writer->image, target->code.start, probe.original, sizeof probe.original);
    pl_emit_bytes(&writer->emitter, &probe, sizeof probe);
    pl_emitter_link_object(&writer->emitter, offset + offsetof(PlProbe, jump), offset, detour->jump);
    return offset;
}

static void link_resume(PlEmitter *emitter, uint32_t probe)
{
    pl_emitter_link(emitter, probe + offsetof(PlProbe, resume), probe, pl_emitter_offset(emitter));
}

static void emit_relative(PlEmitter *emitter, uint32_t destination)
{
    uint32_t field = pl_emit_32(emitter, 0);
    pl_emitter_link(emitter, field, pl_emitter_offset(emitter), destination);
}

static uint32_t emit_jump_to_agent(PlEmitter *emitter, uint32_t tagged_probe)
{
    uint32_t start = pl_emitter_offset(emitter);
    PL_EMIT(emitter, 0x48, 0x8d, 0x05); /* lea probe(%rip), %rax */
    emit_relative(emitter, tagged_probe);
    PL_EMIT(emitter, 0xff, 0x25); /* jmp *enter(%rip) */
    emit_relative(emitter, offsetof(PlArea, enter));
    return start;
}

static void emit_visit(PlEmitter *emitter, uint32_t probe)
{
    PL_EMIT(emitter, SAVE_RAX_RCX);
    emit_jump_to_agent(emitter, probe);
    link_resume(emitter, probe);
}

static void emit_short_branch(PlEmitter *emitter, uint8_t opcode, uint32_t destination)
{
    int32_t distance = destination - (pl_emitter_offset(emitter) + 2);
    g_assert(distance >= INT8_MIN);
    PL_EMIT(emitter, opcode, distance);
}

/* The usual call: find the arc's counter as pl_arcs_find() first would, count, and go on. */
static void emit_count(PlEmitter *emitter, uint32_t site, uint32_t not_counted, uint32_t counted)
{
    enum { JZ = 0x74, JNZ = 0x75, COUNTER_SHIFT = 4 };
    G_STATIC_ASSERT(sizeof(PlCounter) == 1 << COUNTER_SHIFT && offsetof(PlCounter, tally) == 8);
    uint64_t key = PL_KEY(site, 0);
    PL_EMIT(emitter, SAVE_RAX_RCX);
    PL_EMIT(emitter, 0x64, 0x48, 0x8b, 0x04, 0x25); /* mov %fs:thread, %rax */
    pl_emitter_fix(emitter, pl_emit_32(emitter, 0), PL_FIX_THREAD);
    PL_EMIT(emitter, 0x48, 0x85, 0xc0); /* test %rax, %rax: see pl_thread_ensure() */
    emit_short_branch(emitter, JZ, not_counted);
    PL_EMIT(emitter, 0x48, 0x8b, 0x00, 0x48, 0x85, 0xc0); /* mov (%rax), %rax; test %rax, %rax */
    emit_short_branch(emitter, JZ, not_counted);
    PL_EMIT(emitter, 0x69, 0x0c, 0x24); /* imul $factor, (%rsp), %ecx */
    pl_emit_32(emitter, PL_HASH_FACTOR);
    PL_EMIT(emitter, 0x81, 0xc1); /* add $seed, %ecx */
    pl_emit_32(emitter, PL_HASH_SEED(site));
    PL_EMIT(emitter, 0xc1, 0xe9, 32 - PL_COUNTER_BITS, 0xc1, 0xe1, COUNTER_SHIFT); /* shr, shl %ecx */
    PL_EMIT(emitter, 0x48, 0x01, 0xc8, 0x48, 0xb9); /* add %rcx, %rax; mov $key, %rcx */
    pl_emit_bytes(emitter, &key, sizeof key);
    PL_EMIT(emitter, 0x48, 0x33, 0x0c, 0x24, 0x48, 0x39, 0x08); /* xor (%rsp), %rcx; cmp %rcx, (%rax) */
    emit_short_branch(emitter, JNZ, not_counted);
    PL_EMIT(emitter, 0x48, 0x81, 0x40, 0x08); /* addq $step, 8(%rax) */
    pl_emit_32(emitter, PL_TALLY_STEP);
    PL_EMIT(emitter, 0xf6, 0x40, 0x09, 0x80); /* testb $0x80, 9(%rax): the countdown's sign */
    emit_short_branch(emitter, JNZ, counted);
    PL_EMIT(emitter, RESTORE_RAX_RCX);
}

/* Emits all that comes before the displaced instructions, and returns where the entry is to jump. */
static uint32_t emit_stages(TrampolineWriter *writer, const PlTarget *target)
{
    PlEmitter *emitter = &writer->emitter;
    gboolean is_probed = target->site != PL_NO_SITE, counts = is_probed && !target->always_measured,
             tells_agent = target->hook && target->hook != PL_HOOK_BLOCK;
    pl_emitter_stands_for(emitter, target->code.start, 0);
    uint32_t hook = tells_agent ? emit_probe(writer, target, target->hook) : 0;
    uint32_t probe = is_probed ? emit_probe(writer, target, PL_HOOK_NONE) : 0;
    uint32_t not_counted = counts ? emit_jump_to_agent(emitter, probe) : 0;
    uint32_t counted = counts ? emit_jump_to_agent(emitter, probe | PL_PROBE_COUNTED) : 0;
    pl_emitter_align(emitter, CODE_ALIGNMENT);
    uint32_t start = pl_emitter_offset(emitter);
    if (counts) {
        emit_count(emitter, target->site, not_counted, counted);
        link_resume(emitter, probe);
    } else if (is_probed) {
        emit_visit(emitter, probe);
    }
    if (tells_agent) {
        emit_visit(emitter, hook);
    } else if (target->hook == PL_HOOK_BLOCK) {
        PL_EMIT(emitter, 0x64, 0x48, 0xff, 0x04, 0x25); /* incq %fs:blocks */
        pl_emitter_fix(emitter, pl_emit_32(emitter, 0), PL_FIX_BLOCKS);
    }
    return start;
}

/* Rewrites the @size bytes at @address: @opcode, if they are more than a displacement, then the distance to
 * @destination. That is an offset in the area if the displacement is long, and an address if it is short. */
static void add_patch(TrampolineWriter *writer, const PlTarget *target, uint64_t address, uint8_t size,
                      uint8_t opcode, uint64_t destination)
{
    PlPatch patch = { .address = address,
                      .group = target->code.start,
                      .site = target->site,
                      .size = size,
                      .leads_to_area = size >= sizeof(uint32_t),
                      .hook = target->hook,
                      .after = { opcode } };
    uint32_t distance = destination - (address + size);
    size_t width = patch.leads_to_area ? sizeof distance : 1;
    memcpy(patch.after + size - width, &distance, width);
    pl_image_read(writer->image, address, patch.before, size);
    g_array_append_val(writer->patches, patch);
}

static void write_target(TrampolineWriter *writer, const PlTarget *target)
{
    const PlDetour *detour = &target->detour;
    uint64_t entry = target->code.start;
    uint32_t start = emit_stages(writer, target), copies[PL_MOST_DISPLACED] = { 0 };
    pl_relocate(&writer->emitter, writer->image, target, copies);

    add_patch(writer, target, detour->jump, PL_JUMP_SIZE, PL_OPCODE_JMP, start);
    if (detour->jump != entry)
        add_patch(writer, target, entry, PL_SHORT_JUMP_SIZE, PL_OPCODE_JMP_SHORT, detour->jump);
    for (guint i = 0; i < detour->island_count; i++)
        add_patch(writer, target, pl_detour_island(target, i), PL_JUMP_SIZE, PL_OPCODE_JMP,
                  copies[detour->island_targets[i] - entry]);
    for (guint i = 0; i < detour->redirected->len; i++) {
        const PlBranch *branch = &g_array_index(detour->redirected, PlBranch, i);
        uint64_t destination = copies[branch->target - entry];
        for (guint island = 0; branch->size != sizeof(uint32_t) && island < detour->island_count; island++)
            if (detour->island_targets[island] == branch->target)
                destination = pl_detour_island(target, island);
        add_patch(writer, target, branch->next - branch->size, branch->size, 0, destination);
    }
}

static void find_code(const PlImage *image, PlPlan *header)
{
    guint count = 0;
    for (guint i = 0; i < image->segments->len; i++) {
        const PlSegment *segment = &g_array_index(image->segments, PlSegment, i);
        if (segment->is_code) {
            header->code_start = segment->range.start;
            header->code_end = count++ ? segment->range.start : segment->range.end;
        }
    }
}

GBytes *pl_trampolines_plan(const PlImage *image, const GArray *targets, PlPlan header)
{
    TrampolineWriter writer = { .image = image, .patches = g_array_new(FALSE, FALSE, sizeof(PlPatch)) };
    pl_emitter_init(&writer.emitter);
    for (guint i = 0; i < targets->len; i++)
        if (!g_array_index(targets, PlTarget, i).refusal)
            write_target(&writer, &g_array_index(targets, PlTarget, i));
    pl_emitter_finish(&writer.emitter, &header);
    find_code(image, &header);
    header.patch_count = writer.patches->len;
    header.fix_count = writer.emitter.fixes->len;
    header.image_size = writer.emitter.image->len;

    GByteArray *plan = g_byte_array_new();
    g_byte_array_append(plan, (const guint8 *)&header, sizeof header);
    g_byte_array_append(plan, (const guint8 *)writer.patches->data, header.patch_count * sizeof(PlPatch));
    g_byte_array_append(plan, (const guint8 *)writer.emitter.fixes->data, header.fix_count * sizeof(PlFix));
    g_byte_array_append(plan, writer.emitter.image->data, header.image_size);
    g_array_unref(writer.patches);
    pl_emitter_clear(&writer.emitter);
    return g_byte_array_free_to_bytes(plan);
}
