#include "capture/x86_64/detour.h"

#include "capture/x86_64/instruction.h"

#define TOO_SMALL "it is too small to patch, and has no padding beside it"

typedef struct {
    const PlImage *image;
    GArray *branches;
    GHashTable *taken; /* addresses of bytes that earlier cuts move or rewrite */
} Cutter;

/* The instructions of one function that could be displaced. */
typedef struct {
    const PlTarget *target;
    guint count;
    uint64_t starts[PL_MOST_DISPLACED + 1]; /* and the end of the last */
    uint64_t padding_end;                   /* after the last, if that ends the function */
    const char *obstacle;                   /* why there are no more */
} Prefix;

static void clear_target(gpointer target)
{
    g_clear_pointer(&((PlTarget *)target)->cut.redirected, g_array_unref);
}

GArray *pl_targets_new(void)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(PlTarget));
    g_array_set_clear_func(targets, clear_target);
    return targets;
}

static uint64_t island_at(const PlTarget *target, const PlCut *cut, guint index)
{
    return target->code.start + (cut->jump == target->code.start ? PL_JUMP_SIZE : PL_HOP_SIZE) +
           index * PL_JUMP_SIZE;
}

uint64_t pl_cut_island(const PlTarget *target, guint index)
{
    return island_at(target, &target->cut, index);
}

/* Whether @branch to @target's entry continues a call of it, rather than makes a new one. */
static gboolean is_loop(const PlTarget *target, const PlBranch *branch)
{
    return !branch->is_call &&
           (pl_range_has(target->code, branch->source) || pl_range_has(target->cold, branch->source));
}

static gboolean is_free(const Cutter *cutter, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; address < end; address++)
        if (g_hash_table_contains(cutter->taken, GSIZE_TO_POINTER(address)))
            return FALSE;
    return TRUE;
}

static void take(Cutter *cutter, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; address < end; address++)
        g_hash_table_add(cutter->taken, GSIZE_TO_POINTER(address));
}

static gboolean is_branch_target(const Cutter *cutter, uint64_t address)
{
    const PlBranch *branch = pl_branches_from(cutter->branches, address);
    return branch < &g_array_index(cutter->branches, PlBranch, cutter->branches->len) &&
           branch->target == address;
}

/* The filler at the end of the unit around @address, which nothing runs or falls into. */
static PlRange padding_of(const Cutter *cutter, uint64_t address)
{
    PlRange unit = pl_image_unit(cutter->image, address), padding = { unit.end, unit.end };
    uint64_t reached = unit.start;
    PL_EACH_INSTRUCTION (instruction, cutter->image, unit) {
        if (!pl_instruction_is_padding(&instruction) || is_branch_target(cutter, instruction.address))
            padding.start = pl_instruction_ends_flow(&instruction) ? instruction.next : unit.end;
        reached = instruction.next;
    }
    return reached == unit.end && padding.start < unit.end ? padding : (PlRange){ 0 };
}

static uint64_t padding_end_after(const Cutter *cutter, uint64_t end)
{
    PlRange rest = { end, pl_image_unit(cutter->image, end - 1).end };
    PL_EACH_INSTRUCTION (instruction, cutter->image, rest) {
        if (!pl_instruction_is_padding(&instruction) || instruction.next > rest.end ||
            is_branch_target(cutter, instruction.address))
            break;
        end = instruction.next;
    }
    return end;
}

static const char *obstacle_in(const PlInstruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->z.mnemonic;
    uint64_t address;
    if (mnemonic == ZYDIS_MNEMONIC_XBEGIN || mnemonic == ZYDIS_MNEMONIC_INT3 ||
        instruction->z.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        (pl_instruction_relative_operand(instruction, &address) && instruction->z.address_width != 64) ||
        (pl_instruction_is_call(instruction) && pl_instruction_base(instruction) == PL_BASE_RSP))
        return "it starts with an instruction that cannot be moved";
    return NULL;
}

static gboolean contains(const GArray *addresses, uint64_t address)
{
    for (guint i = 0; i < addresses->len; i++)
        if (g_array_index(addresses, uint64_t, i) == address)
            return TRUE;
    return FALSE;
}

static void find_prefix(const Cutter *cutter, Prefix *prefix)
{
    PlRange code = prefix->target->code;
    g_autoptr(GArray) indirect = pl_branches_indirect(cutter->image, code, prefix->target->cold);
    gboolean is_reachable = TRUE;
    prefix->starts[0] = code.start;
    prefix->obstacle = "its first bytes are not code that we can decode";
    PL_EACH_INSTRUCTION (instruction, cutter->image, code) {
        uint64_t address = instruction.address;
        if (contains(indirect, address))
            prefix->obstacle = "a jump table leads into its first bytes";
        else if (!is_reachable && !pl_instruction_is_padding(&instruction) &&
                 !is_branch_target(cutter, address))
            prefix->obstacle = "its first bytes hold code that is entered in some unknown way";
        else if (address > code.start && pl_image_unit(cutter->image, address).start == address)
            prefix->obstacle = "another function starts within its first bytes";
        else if (!is_free(cutter, address, instruction.next))
            prefix->obstacle = "its first bytes are needed to patch another function";
        else
            prefix->obstacle = obstacle_in(&instruction);
        if (prefix->obstacle || instruction.next > MIN(code.end, code.start + PL_MOST_DISPLACED))
            break;

        prefix->starts[++prefix->count] = instruction.next;
        if (pl_instruction_is_call(&instruction)) {
            prefix->obstacle = "a call returns into its first bytes, and it has no padding beside it";
            break;
        }
        is_reachable = !pl_instruction_ends_flow(&instruction) &&
                       (is_reachable || !pl_instruction_is_padding(&instruction));
        if (instruction.next == code.end && !is_reachable)
            prefix->padding_end = padding_end_after(cutter, code.end);
    }
}

static gboolean is_instruction(const Prefix *prefix, uint64_t address)
{
    for (guint i = 0; i < prefix->count; i++)
        if (prefix->starts[i] == address)
            return TRUE;
    return FALSE;
}

static gboolean add_island(const PlTarget *target, PlCut *cut, const PlBranch *branch)
{
    guint index = 0;
    while (index < cut->island_count && cut->island_targets[index] != branch->target)
        index++;
    if (index == PL_MAX_ISLANDS)
        return FALSE;
    cut->island_targets[index] = branch->target;
    cut->island_count = MAX(cut->island_count, index + 1);
    int64_t distance = island_at(target, cut, index) - branch->next;
    return distance == (int8_t)distance;
}

/* Completes @cut, whose end and jump are set, if it can be made. */
static gboolean try_cut(const Cutter *cutter, const Prefix *prefix, PlCut *cut)
{
    const PlTarget *target = prefix->target;
    PlRange displaced = { target->code.start, cut->end };
    const PlBranch *last = &g_array_index(cutter->branches, PlBranch, cutter->branches->len);
    g_array_set_size(cut->redirected, 0);
    cut->island_count = 0;
    for (const PlBranch *branch = pl_branches_from(cutter->branches, displaced.start);
         branch < last && branch->target < displaced.end; branch++) {
        if (branch->target == displaced.start && !is_loop(target, branch))
            continue;
        if (!is_instruction(prefix, branch->target))
            return FALSE;
        if (pl_range_has(displaced, branch->source))
            continue;
        if (!is_free(cutter, branch->source, branch->next) ||
            !pl_image_is_function(cutter->image, branch->source) ||
            (branch->size != sizeof(int32_t) && !add_island(target, cut, branch)))
            return FALSE;
        g_array_append_val(cut->redirected, *branch);
    }
    uint64_t room = cut->end == target->code.end ? MAX(cut->end, prefix->padding_end) : cut->end;
    uint64_t needed = island_at(target, cut, cut->island_count);
    return needed <= room && is_free(cutter, cut->end, needed) &&
           (cut->jump < displaced.start || cut->jump >= needed || cut->jump == displaced.start);
}

/* The shortest cut that needs no island, since a loop would pass through that on every turn; or else any. */
static gboolean find_cut(const Cutter *cutter, const Prefix *prefix, uint64_t jump, PlCut *cut)
{
    cut->jump = jump;
    for (guint most_islands = 0; most_islands <= PL_MAX_ISLANDS; most_islands += PL_MAX_ISLANDS) {
        for (guint count = 1; count <= prefix->count; count++) {
            cut->end = prefix->starts[count];
            if (try_cut(cutter, prefix, cut) && cut->island_count <= most_islands)
                return TRUE;
        }
    }
    return FALSE;
}

/* Five free bytes of padding that a short jump at @entry can reach, or 0. */
static uint64_t find_landing(const Cutter *cutter, uint64_t entry)
{
    uint64_t from = entry + PL_HOP_SIZE, address = from + INT8_MIN;
    for (PlRange unit; address <= from + INT8_MAX; address = MAX(unit.end, address + 1)) {
        unit = pl_image_unit(cutter->image, address);
        PlRange padding = padding_of(cutter, address);
        /* The start of the padding may be needed by the tiny function before it. */
        uint64_t landing = padding.end - PL_JUMP_SIZE;
        int64_t distance = landing - from;
        if (padding.end - padding.start >= PL_JUMP_SIZE && landing >= unit.start + PL_JUMP_SIZE &&
            distance == (int8_t)distance && is_free(cutter, landing, padding.end))
            return landing;
    }
    return 0;
}

static void cut_target(Cutter *cutter, PlTarget *target)
{
    uint64_t entry = target->code.start, landing;
    Prefix prefix = { .target = target };
    PlCut *cut = &target->cut;
    cut->redirected = g_array_new(FALSE, FALSE, sizeof(PlBranch));
    find_prefix(cutter, &prefix);
    if (!find_cut(cutter, &prefix, entry, cut) &&
        !((landing = find_landing(cutter, entry)) && find_cut(cutter, &prefix, landing, cut))) {
        gboolean is_long_enough = prefix.starts[prefix.count] >= entry + PL_JUMP_SIZE;
        target->refusal = is_long_enough    ? "a jump leads into its first bytes, and cannot be redirected"
                          : prefix.obstacle ? prefix.obstacle
                                            : TOO_SMALL;
        return;
    }
    take(cutter, entry, MAX(cut->end, pl_cut_island(target, cut->island_count)));
    take(cutter, cut->jump, cut->jump + PL_JUMP_SIZE);
    for (guint i = 0; i < cut->redirected->len; i++)
        take(cutter, g_array_index(cut->redirected, PlBranch, i).source,
             g_array_index(cut->redirected, PlBranch, i).next);
}

static int by_address(gconstpointer left, gconstpointer right)
{
    const PlTarget *a = left, *b = right;
    return (a->code.start > b->code.start) - (a->code.start < b->code.start);
}

void pl_targets_sort(GArray *targets)
{
    g_array_sort(targets, by_address);
}

void pl_targets_cut(const PlImage *image, GArray *targets)
{
    pl_targets_sort(targets);
    g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(PlRange));
    for (guint i = 0; i < targets->len; i++) {
        PlTarget *target = &g_array_index(targets, PlTarget, i);
        const PlSegment *segment = pl_image_segment(image, target->code.start);
        if (!target->refusal && (!segment || !segment->is_code || target->code.end > segment->range.end ||
                                 target->code.end <= target->code.start))
            target->refusal = "its symbol lies outside the code";
        if (target->refusal)
            continue;
        uint64_t size = CLAMP(target->code.end - target->code.start, PL_JUMP_SIZE, PL_MOST_DISPLACED);
        PlRange window = { target->code.start, target->code.start + size };
        g_array_append_val(windows, window);
    }

    Cutter cutter = { image, pl_branches_into(image, windows), g_hash_table_new(NULL, NULL) };
    for (guint i = 0; i < targets->len; i++)
        if (!g_array_index(targets, PlTarget, i).refusal)
            cut_target(&cutter, &g_array_index(targets, PlTarget, i));
    g_array_unref(cutter.branches);
    g_hash_table_unref(cutter.taken);
}
