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
    PlAreaWriter area;
    GArray *patches;
} Writer;

/* Emits a PlProbe whose `resume` is still to be linked, and returns its offset. */
static uint32_t emit_probe(Writer *writer, const PlTarget *target, PlHook hook)
{
    const PlCut *cut = &target->cut;
    pl_area_align(&writer->area, sizeof(uint64_t));
    uint32_t offset = pl_area_offset(&writer->area);
    gboolean is_removable = !target->hook && cut->jump == target->code.start && !cut->island_count;
    PlProbe probe = {
        .site = target->site,
        .area = -(int32_t)offset,
        .hook = hook,
        .flags = (target->count_only ? PL_PROBE_COUNT_ONLY : 0) | (is_removable ? PL_PROBE_REMOVABLE : 0),
    };
    pl_image_read(writer->image, target->code.start, probe.original, sizeof probe.original);
    pl_area_emit(&writer->area, &probe, sizeof probe);
    pl_area_link_object(&writer->area, offset + offsetof(PlProbe, jump), offset, cut->jump);
    return offset;
}

static void link_resume(PlAreaWriter *area, uint32_t probe)
{
    pl_area_link(area, probe + offsetof(PlProbe, resume), probe, pl_area_offset(area));
}

static void emit_relative(PlAreaWriter *area, uint32_t destination)
{
    uint32_t field = pl_area_emit32(area, 0);
    pl_area_link(area, field, pl_area_offset(area), destination);
}

static uint32_t emit_way_to_agent(PlAreaWriter *area, uint32_t tagged_probe)
{
    uint32_t start = pl_area_offset(area);
    PL_EMIT(area, 0x48, 0x8d, 0x05); /* lea probe(%rip), %rax */
    emit_relative(area, tagged_probe);
    PL_EMIT(area, 0xff, 0x25); /* jmp *enter(%rip) */
    emit_relative(area, offsetof(PlArea, enter));
    return start;
}

static void emit_visit(PlAreaWriter *area, uint32_t probe)
{
    PL_EMIT(area, SAVE_RAX_RCX);
    emit_way_to_agent(area, probe);
    link_resume(area, probe);
}

static void emit_short_branch(PlAreaWriter *area, uint8_t opcode, uint32_t destination)
{
    int32_t distance = destination - (pl_area_offset(area) + 2);
    g_assert(distance >= INT8_MIN);
    PL_EMIT(area, opcode, distance);
}

/* The usual call: find the arc's counter as pl_arcs_find() first would, count, and go on. */
static void emit_count(PlAreaWriter *area, uint32_t site, uint32_t not_counted, uint32_t counted)
{
    enum { JZ = 0x74, JNZ = 0x75, COUNTER_SHIFT = 4 };
    G_STATIC_ASSERT(sizeof(PlCounter) == 1 << COUNTER_SHIFT && offsetof(PlCounter, tally) == 8);
    uint64_t key = PL_KEY(site, 0);
    PL_EMIT(area, SAVE_RAX_RCX);
    PL_EMIT(area, 0x64, 0x48, 0x8b, 0x04, 0x25); /* mov %fs:thread, %rax */
    pl_area_fix(area, pl_area_emit32(area, 0), PL_FIX_THREAD);
    PL_EMIT(area, 0x48, 0x8b, 0x00, 0x48, 0x85, 0xc0); /* mov (%rax), %rax; test %rax, %rax */
    emit_short_branch(area, JZ, not_counted);
    PL_EMIT(area, 0x69, 0x0c, 0x24); /* imul $factor, (%rsp), %ecx */
    pl_area_emit32(area, PL_HASH_FACTOR);
    PL_EMIT(area, 0x81, 0xc1); /* add $seed, %ecx */
    pl_area_emit32(area, PL_HASH_SEED(site));
    PL_EMIT(area, 0xc1, 0xe9, 32 - PL_COUNTER_BITS, 0xc1, 0xe1, COUNTER_SHIFT); /* shr, shl %ecx */
    PL_EMIT(area, 0x48, 0x01, 0xc8, 0x48, 0xb9); /* add %rcx, %rax; mov $key, %rcx */
    pl_area_emit(area, &key, sizeof key);
    PL_EMIT(area, 0x48, 0x33, 0x0c, 0x24, 0x48, 0x39, 0x08); /* xor (%rsp), %rcx; cmp %rcx, (%rax) */
    emit_short_branch(area, JNZ, not_counted);
    PL_EMIT(area, 0x48, 0x81, 0x40, 0x08); /* addq $step, 8(%rax) */
    pl_area_emit32(area, PL_TALLY_STEP);
    PL_EMIT(area, 0xf6, 0x40, 0x09, 0x80); /* testb $0x80, 9(%rax): the countdown's sign */
    emit_short_branch(area, JNZ, counted);
    PL_EMIT(area, RESTORE_RAX_RCX);
}

/* Emits all that comes before the displaced instructions, and returns where the entry is to jump. */
static uint32_t emit_stages(Writer *writer, const PlTarget *target)
{
    PlAreaWriter *area = &writer->area;
    gboolean is_probed = target->site != PL_NO_SITE, counts = is_probed && !target->always_measured,
             tells_agent = target->hook && target->hook != PL_HOOK_BLOCK;
    pl_area_stands_for(area, target->code.start, 0);
    uint32_t hook = tells_agent ? emit_probe(writer, target, target->hook) : 0;
    uint32_t probe = is_probed ? emit_probe(writer, target, PL_HOOK_NONE) : 0;
    uint32_t not_counted = counts ? emit_way_to_agent(area, probe) : 0;
    uint32_t counted = counts ? emit_way_to_agent(area, probe | PL_PROBE_COUNTED) : 0;
    pl_area_align(area, CODE_ALIGNMENT);
    uint32_t start = pl_area_offset(area);
    if (counts) {
        emit_count(area, target->site, not_counted, counted);
        link_resume(area, probe);
    } else if (is_probed) {
        emit_visit(area, probe);
    }
    if (tells_agent) {
        emit_visit(area, hook);
    } else if (target->hook == PL_HOOK_BLOCK) {
        PL_EMIT(area, 0x64, 0x48, 0xff, 0x04, 0x25); /* incq %fs:blocks */
        pl_area_fix(area, pl_area_emit32(area, 0), PL_FIX_BLOCKS);
    }
    return start;
}

/* Rewrites the @size bytes at @address: @opcode, if they are more than a displacement, then the distance to
 * @destination. That is an offset in the area if the displacement is long, and an address if it is short. */
static void add_patch(Writer *writer, const PlTarget *target, uint64_t address, uint8_t size, uint8_t opcode,
                      uint64_t destination)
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

static void write_target(Writer *writer, const PlTarget *target)
{
    const PlCut *cut = &target->cut;
    uint64_t entry = target->code.start;
    uint32_t start = emit_stages(writer, target), copies[PL_MOST_DISPLACED] = { 0 };
    pl_relocate(&writer->area, writer->image, target, copies);

    add_patch(writer, target, cut->jump, PL_JUMP_SIZE, PL_OPCODE_JMP, start);
    if (cut->jump != entry)
        add_patch(writer, target, entry, PL_HOP_SIZE, PL_OPCODE_JMP_SHORT, cut->jump);
    for (guint i = 0; i < cut->island_count; i++)
        add_patch(writer, target, pl_cut_island(target, i), PL_JUMP_SIZE, PL_OPCODE_JMP,
                  copies[cut->island_targets[i] - entry]);
    for (guint i = 0; i < cut->redirected->len; i++) {
        const PlBranch *branch = &g_array_index(cut->redirected, PlBranch, i);
        uint64_t destination = copies[branch->target - entry];
        for (guint island = 0; branch->size != sizeof(uint32_t) && island < cut->island_count; island++)
            if (cut->island_targets[island] == branch->target)
                destination = pl_cut_island(target, island);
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
    Writer writer = { .image = image, .patches = g_array_new(FALSE, FALSE, sizeof(PlPatch)) };
    pl_area_init(&writer.area);
    for (guint i = 0; i < targets->len; i++)
        if (!g_array_index(targets, PlTarget, i).refusal)
            write_target(&writer, &g_array_index(targets, PlTarget, i));
    pl_area_finish(&writer.area, &header);
    find_code(image, &header);
    header.patch_count = writer.patches->len;
    header.fix_count = writer.area.fixes->len;
    header.image_size = writer.area.image->len;

    GByteArray *plan = g_byte_array_new();
    g_byte_array_append(plan, (const guint8 *)&header, sizeof header);
    g_byte_array_append(plan, (const guint8 *)writer.patches->data, header.patch_count * sizeof(PlPatch));
    g_byte_array_append(plan, (const guint8 *)writer.area.fixes->data, header.fix_count * sizeof(PlFix));
    g_byte_array_append(plan, writer.area.image->data, header.image_size);
    g_array_unref(writer.patches);
    pl_area_clear(&writer.area);
    return g_byte_array_free_to_bytes(plan);
}
