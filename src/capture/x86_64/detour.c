#include "capture/x86_64/detour.h"

#include "capture/x86_64/instruction.h"

#define TOO_SMALL "it is too small to patch, and has no padding beside it"

typedef struct {
    const PlImage *image;
    GArray *branches;
    GHashTable *taken; /* addresses of bytes that earlier detours move or rewrite */
} DetourPlanner;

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
    g_clear_pointer(&((PlTarget *)target)->detour.redirected, g_array_unref);
}

GArray *pl_targets_new(void)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(PlTarget));
    g_array_set_clear_func(targets, clear_target);
    return targets;
}

static uint64_t island_at(const PlTarget *target, const PlDetour *detour, guint index)
{
    return target->code.start + (detour->jump == target->code.start ? PL_JUMP_SIZE : PL_SHORT_JUMP_SIZE) +
           index * PL_JUMP_SIZE;
}

uint64_t pl_detour_island(const PlTarget *target, guint index)
{
    return island_at(target, &target->detour, index);
}

/* Whether @branch to @target's entry continues a call of it, rather than makes a new one. */
static gboolean is_loop(const PlTarget *target, const PlBranch *branch)
{
    return !branch->is_call &&
           (pl_range_has(target->code, branch->source) || pl_range_has(target->cold, branch->source));
}

static gboolean is_free(const DetourPlanner *planner, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; address < end; address++)
        if (g_hash_table_contains(planner->taken, GSIZE_TO_POINTER(address)))
            return FALSE;
    return TRUE;
}

static void take(DetourPlanner *planner, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; address < end; address++)
        g_hash_table_add(planner->taken, GSIZE_TO_POINTER(address));
}

static gboolean is_branch_target(const DetourPlanner *planner, uint64_t address)
{
    const PlBranch *branch = pl_branches_from(planner->branches, address);
    return branch < &g_array_index(planner->branches, PlBranch, planner->branches->len) &&
           branch->target == address;
}

/* The filler at the end of the extent around @address, which nothing runs or falls into. */
static PlRange padding_of(const DetourPlanner *planner, uint64_t address)
{
    PlRange extent = pl_image_extent(planner->image, address), padding = { extent.end, extent.end };
    uint64_t reached = extent.start;
    PL_EACH_INSTRUCTION (instruction, planner->image, extent) {
        if (!pl_instruction_is_padding(&instruction) || is_branch_target(planner, instruction.address))
            padding.start = pl_instruction_ends_flow(&instruction) ? instruction.next : extent.end;
        reached = instruction.next;
    }
    return reached == extent.end && padding.start < extent.end ? padding : (PlRange){ 0 };
}

static uint64_t padding_end_after(const DetourPlanner *planner, uint64_t end)
{
    PlRange rest = { end, pl_image_extent(planner->image, end - 1).end };
    PL_EACH_INSTRUCTION (instruction, planner->image, rest) {
        if (!pl_instruction_is_padding(&instruction) || instruction.next > rest.end ||
            is_branch_target(planner, instruction.address))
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

static void find_prefix(const DetourPlanner *planner, Prefix *prefix)
{
    PlRange code = prefix->target->code;
    g_autoptr(GArray) indirect = pl_branches_indirect(planner->image, code, prefix->target->cold);
    gboolean is_reachable = TRUE;
    prefix->starts[0] = code.start;
    prefix->obstacle = "its first bytes are not code that we can decode";
    PL_EACH_INSTRUCTION (instruction, planner->image, code) {
        uint64_t address = instruction.address;
        if (contains(indirect, address))
            prefix->obstacle = "a jump table leads into its first bytes";
        else if (!is_reachable && !pl_instruction_is_padding(&instruction) &&
                 !is_branch_target(planner, address))
            prefix->obstacle = "its first bytes hold code that is entered in some unknown way";
        else if (address > code.start && pl_image_extent(planner->image, address).start == address)
            prefix->obstacle = "another function starts within its first bytes";
        else if (!is_free(planner, address, instruction.next))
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
            prefix->padding_end = padding_end_after(planner, code.end);
    }
}

static gboolean is_instruction(const Prefix *prefix, uint64_t address)
{
    for (guint i = 0; i < prefix->count; i++)
        if (prefix->starts[i] == address)
            return TRUE;
    return FALSE;
}

static gboolean add_island(const PlTarget *target, PlDetour *detour, const PlBranch *branch)
{
    guint index = 0;
    while (index < detour->island_count && detour->island_targets[index] != branch->target)
        index++;
    if (index == PL_MAX_ISLANDS)
        return FALSE;
    detour->island_targets[index] = branch->target;
    detour->island_count = MAX(detour->island_count, index + 1);
    int64_t distance = island_at(target, detour, index) - branch->next;
    return distance == (int8_t)distance;
}

/* Completes @detour, whose end and jump are set, if it can be made. */
static gboolean try_detour(const DetourPlanner *planner, const Prefix *prefix, PlDetour *detour)
{
    const PlTarget *target = prefix->target;
    PlRange displaced = { target->code.start, detour->end };
    const PlBranch *last = &g_array_index(planner->branches, PlBranch, planner->branches->len);
    g_array_set_size(detour->redirected, 0);
    detour->island_count = 0;
    for (const PlBranch *branch = pl_branches_from(planner->branches, displaced.start);
         branch < last && branch->target < displaced.end; branch++) {
        if (branch->target == displaced.start && !is_loop(target, branch))
            continue;
        if (!is_instruction(prefix, branch->target))
            return FALSE;
        if (pl_range_has(displaced, branch->source))
            continue;
        if (!is_free(planner, branch->source, branch->next) ||
            !pl_image_is_function(planner->image, branch->source) ||
            (branch->size != sizeof(int32_t) && !add_island(target, detour, branch)))
            return FALSE;
        g_array_append_val(detour->redirected, *branch);
    }
    uint64_t room = detour->end == target->code.end ? MAX(detour->end, prefix->padding_end) : detour->end;
    uint64_t needed = island_at(target, detour, detour->island_count);
    return needed <= room && is_free(planner, detour->end, needed) &&
           (detour->jump < displaced.start || detour->jump >= needed || detour->jump == displaced.start);
}

/* The shortest detour that needs no island, since a loop would pass through that on every turn; or else any.
 */
static gboolean find_detour(const DetourPlanner *planner, const Prefix *prefix, uint64_t jump,
                            PlDetour *detour)
{
    detour->jump = jump;
    for (guint most_islands = 0; most_islands <= PL_MAX_ISLANDS; most_islands += PL_MAX_ISLANDS) {
        for (guint count = 1; count <= prefix->count; count++) {
            detour->end = prefix->starts[count];
            if (try_detour(planner, prefix, detour) && detour->island_count <= most_islands)
                return TRUE;
        }
    }
    return FALSE;
}

/* Five free bytes of padding that a short jump at @entry can reach, or 0. */
static uint64_t find_landing(const DetourPlanner *planner, uint64_t entry)
{
    uint64_t from = entry + PL_SHORT_JUMP_SIZE, address = from + INT8_MIN;
    for (PlRange extent; address <= from + INT8_MAX; address = MAX(extent.end, address + 1)) {
        extent = pl_image_extent(planner->image, address);
        PlRange padding = padding_of(planner, address);
        /* The start of the padding may be needed by the tiny function before it. */
        uint64_t landing = padding.end - PL_JUMP_SIZE;
        int64_t distance = landing - from;
        if (padding.end - padding.start >= PL_JUMP_SIZE && landing >= extent.start + PL_JUMP_SIZE &&
            distance == (int8_t)distance && is_free(planner, landing, padding.end))
            return landing;
    }
    return 0;
}

static void plan_detour(DetourPlanner *planner, PlTarget *target)
{
    uint64_t entry = target->code.start, landing;
    Prefix prefix = { .target = target };
    PlDetour *detour = &target->detour;
    detour->redirected = g_array_new(FALSE, FALSE, sizeof(PlBranch));
    find_prefix(planner, &prefix);
    if (!find_detour(planner, &prefix, entry, detour) &&
        !((landing = find_landing(planner, entry)) && find_detour(planner, &prefix, landing, detour))) {
        gboolean is_long_enough = prefix.starts[prefix.count] >= entry + PL_JUMP_SIZE;
        target->refusal = is_long_enough    ? "a jump leads into its first bytes, and cannot be redirected"
                          : prefix.obstacle ? prefix.obstacle
                                            : TOO_SMALL;
        return;
    }
    take(planner, entry, MAX(detour->end, pl_detour_island(target, detour->island_count)));
    take(planner, detour->jump, detour->jump + PL_JUMP_SIZE);
    for (guint i = 0; i < detour->redirected->len; i++)
        take(planner, g_array_index(detour->redirected, PlBranch, i).source,
             g_array_index(detour->redirected, PlBranch, i).next);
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

void pl_detours_plan(const PlImage *image, GArray *targets)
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

    DetourPlanner planner = { image, pl_branches_into(image, windows), g_hash_table_new(NULL, NULL) };
    for (guint i = 0; i < targets->len; i++)
        if (!g_array_index(targets, PlTarget, i).refusal)
            plan_detour(&planner, &g_array_index(targets, PlTarget, i));
    g_array_unref(planner.branches);
    g_hash_table_unref(planner.taken);
}
