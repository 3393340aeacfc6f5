/* SPDX-License-Identifier: MIT */
#include "guest/agent/patch.h"

#include "guest/agent/meters.h"
#include "guest/agent/objects.h"
#include "guest/agent/spare_areas.h"

#include <errno.h>
#include <sys/mman.h>

/* What a 32-bit displacement spans, less a margin. */
#define REACH 0x7f000000ULL
enum { SEARCH_STEP = 1 << 20, LOWEST_ADDRESS = 1 << 16 };
enum { GET_MDWE = 66 }; /* PR_GET_MDWE, from Linux 6.3 on */

_Static_assert(PL_HOOK_ALLOC_FIXED + PL_MAX_FIXED_SIZES <= 64, "each hook has a bit");
static uint64_t hooks;
static bool has_probes;
uint32_t pl_patchers;

static uint64_t page_of(uint64_t address)
{
    return address & -(uint64_t)PL_PAGE;
}

/* Below the object is best, since the heap grows up from the end of a program. */
static char *map_near(uint64_t start, uint64_t end, size_t size)
{
    uint64_t lowest = end > REACH + LOWEST_ADDRESS ? end - REACH : LOWEST_ADDRESS,
             highest = start + REACH - size;
    char *area = pl_map(0, size);
    if (!area || ((uint64_t)area >= lowest && (uint64_t)area <= highest))
        return area;
    pl_syscall(SYS_munmap, area, size);
    area = NULL;
    for (uint64_t gap = size + PL_PAGE; !area && start >= lowest + gap; gap += SEARCH_STEP)
        area = pl_map(page_of(start - gap), size);
    for (uint64_t address = page_of(highest); !area && address > end; address -= SEARCH_STEP)
        area = pl_map(address, size);
    return area;
}

static void apply_fix(char *area, const PlFix *fix, uint64_t bias)
{
    uint32_t *field = (uint32_t *)(area + fix->offset);
    if (fix->kind == PL_FIX_TO_OBJECT)
        *field += bias - (uint64_t)area;
    else if (fix->kind == PL_FIX_ADDRESS)
        *(uint64_t *)field += bias;
    else if (fix->kind == PL_FIX_THREAD)
        *field = (uint64_t)&pl_thread - pl_cpu_thread_pointer();
    else
        *field = (uint64_t)&pl_totals.blocks - pl_cpu_thread_pointer();
}

static bool set_rights(uint64_t start, size_t size, int rights)
{
    long result = pl_syscall(SYS_mprotect, start, size, rights);
    if (result == -EACCES || result == -EPERM)
        pl_session_lose(pl_syscall(SYS_prctl, GET_MDWE, 0, 0, 0, 0) > 0 ? PL_LOSS_MDWE : PL_LOSS_NO_NEW_CODE);
    return result == 0;
}

static char *build_area(const PlPlan *plan, uint64_t bias)
{
    const PlFix *fixes = (const PlFix *)((const PlPatch *)(plan + 1) + plan->patch_count);
    char *area = pl_spare_areas_take(plan, bias);
    if (area)
        return area;
    area = map_near(bias + plan->start, bias + plan->end, plan->image_size);
    if (!area)
        return NULL;
    pl_syscall(SYS_madvise, area, plan->image_size,
               MADV_POPULATE_WRITE); /* One call is cheaper than many faults. */
    pl_copy(area, fixes + plan->fix_count, plan->image_size);
    *(PlArea *)area = (PlArea){ .enter = (uint64_t)pl_enter_thunk, .bias = bias };
    for (uint32_t i = 0; i < plan->fix_count; i++)
        apply_fix(area, &fixes[i], bias);
    if (set_rights((uint64_t)area, plan->image_size, PROT_READ | PROT_EXEC))
        return area;
    pl_syscall(SYS_munmap, area, plan->image_size);
    return NULL;
}

/* Code stays executable throughout, so a system that forbids that refuses before anything has changed. */
static bool protect(uint64_t start, uint64_t end, bool writable)
{
    int rights = PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0);
    return set_rights(page_of(start), end - page_of(start), rights);
}

static bool write_group(const PlPatch *first, const PlPatch *end, uint64_t bias, const char *area,
                        bool is_writable)
{
    uint64_t low = UINT64_MAX, high = 0;
    for (const PlPatch *patch = first; patch < end; patch++) {
        uint64_t address = bias + patch->address;
        if (!pl_same((const void *)address, patch->before, patch->size))
            return false; /* A debugger or another tool was here first. */
        low = address < low ? address : low;
        high = address + patch->size > high ? address + patch->size : high;
    }
    if (!is_writable && !protect(low, high, true))
        return false;
    for (const PlPatch *patch = first; patch < end; patch++) {
        char *code = (char *)(bias + patch->address);
        pl_copy(code, patch->after, patch->size);
        if (patch->leads_to_area)
            *(uint32_t *)(code + patch->size - sizeof(uint32_t)) += (uint64_t)area - bias;
    }
    if (!is_writable)
        protect(low, high, false);
    return true;
}

char *pl_patch_object(const PlPlan *plan, uint64_t bias)
{
    if (!plan->patch_count)
        return NULL;
    const PlPatch *first = (const PlPatch *)(plan + 1), *last = first + plan->patch_count;
    char *area = build_area(plan, bias);
    /* Two system calls for each of a program's functions would be most of its start. */
    bool is_writable = area && plan->code_end > plan->code_start &&
                       protect(bias + plan->code_start, bias + plan->code_end, true);
    if (is_writable && plan->patch_count > (plan->code_end - plan->code_start) / PL_PAGE)
        pl_syscall(SYS_madvise, page_of(bias + plan->code_start), plan->code_end - plan->code_start,
                   MADV_POPULATE_WRITE);
    for (const PlPatch *end = first; first < last; first = end) {
        while (end < last && end->group == first->group)
            end++;
        PlSite *site = first->site == PL_NO_SITE ? NULL : &pl_session->sites[first->site];
        if (site && site->retire && !first->hook) {
            site->retired = true;
        } else if (area && write_group(first, end, bias, area, is_writable)) {
            hooks |= 1ULL << first->hook;
            has_probes |= site != NULL;
        } else if (site) {
            site->refused = true;
        }
    }
    if (is_writable)
        protect(bias + plan->code_start, bias + plan->code_end, false);
    return area;
}

char *pl_patch_prepare(const PlPlan *plan, uint64_t bias)
{
    const PlPatch *patches = (const PlPatch *)(plan + 1);
    for (uint32_t i = 0; i < plan->patch_count; i++) {
        hooks |= 1ULL << patches[i].hook;
        has_probes |= patches[i].site != PL_NO_SITE;
    }
    return plan->patch_count ? build_area(plan, bias) : NULL;
}

bool pl_patch_has_hook(PlHook hook)
{
    return hooks >> hook & 1;
}

bool pl_patch_has_probes(void)
{
    return has_probes;
}

void pl_patch_remove(const PlProbe *probe)
{
    static uint32_t removing;
    uint64_t jump = (uint64_t)probe + probe->jump,
             bypass = pl_cpu_jump(jump, (uint64_t)probe + probe->resume);
    const void *replacement = probe->flags & PL_PROBE_REMOVABLE ? (const void *)probe->original : &bypass;
    uint32_t idle = 0;
    if (!pl_cpu_can_replace_live(jump, sizeof(uint64_t)) || pl_sandbox || !pl_claim(&removing, &idle, 1))
        return;
    __atomic_fetch_add(&pl_patchers, 1, __ATOMIC_SEQ_CST);
    /* A recorder that is leaving may have taken the patch out. */
    bool is_ours =
        !pl_settings.is_attached || (pl_session_is_live() && pl_objects_has_trampoline_at((uint64_t)probe));
    if (is_ours && protect(jump, jump + sizeof(uint64_t), true)) {
        uint64_t code = *(uint64_t *)jump;
        pl_copy(&code, replacement, PL_JUMP_SIZE);
        pl_session->sites[probe->site].retired = true;
        *(volatile uint64_t *)jump = code;
        protect(jump, jump + sizeof(uint64_t), false);
    }
    __atomic_fetch_sub(&pl_patchers, 1, __ATOMIC_SEQ_CST);
    pl_store(&removing, 0);
}
