#include "capture/inspect/probeable.h"

#include "capture/inspect/runtimes.h"
#include "capture/x86_64/abi.h"
#include "capture/x86_64/code_scan.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MOST_TAIL_DEPTH = 3, MOST_TAIL_CALLEES = 16 };

typedef struct {
    gboolean is_known, is_outermost;
    unsigned base;
    int64_t offset; /* The frame's address is base + offset; the return address lies just below it. */
} FrameRule;

static FrameRule rule_at(PlBinary *binary, uint64_t address)
{
    Dwarf_Addr bias;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(binary->module, &bias);
    Dwarf_Frame *frame = NULL;
    FrameRule rule = { 0 };
    if (!rules || dwarf_cfi_addrframe(rules, address, &frame) != 0)
        return rule;
    Dwarf_Op *ops, room[3];
    size_t count;
    rule.is_known = TRUE;
    if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx) {
        rule.base = ops->number;
        rule.offset = ops->number2;
    }
    int return_register = dwarf_frame_info(frame, NULL, NULL, NULL);
    rule.is_outermost = dwarf_frame_register(frame, return_register, room, &ops, &count) != 0 || count == 0;
    free(frame);
    return rule;
}

static const char *refusal_of(PlBinary *binary, const PlFunction *function)
{
    if (binary->hazard)
        return binary->hazard;
    if (function->is_import)
        return NULL;
    if (g_str_has_prefix(binary->soname, "ld-linux"))
        return "it is part of the dynamic loader";
    if (function->symbol->is_indirect)
        return "it only chooses one of several versions at load time; probe those, which `perflaw list` "
               "shows";
    if (function->code.start == function->code.end)
        return "its symbol has no size, as in assembly and start-up code";
    FrameRule rule = rule_at(binary, function->code.start);
    if (rule.is_known &&
        (rule.is_outermost || rule.base != PL_DWARF_SP || rule.offset != PL_ENTRY_FRAME_OFFSET))
        return "it is not entered by a call";
    if (!rule.is_known && pl_runtime_generated(binary, function->code.start))
        return "it is generated code, with no unwind rules, which its runtime may look into or move";
    return NULL;
}

GArray *pl_probeable_targets(PlBinary *binary, const GPtrArray *functions)
{
    GArray *targets = pl_targets_new();
    for (guint i = 0; i < functions->len; i++) {
        PlFunction *function = functions->pdata[i];
        PlTarget target = { .code = function->code,
                            .cold = function->cold,
                            .site = PL_NO_SITE,
                            .owner = function,
                            .refusal = refusal_of(binary, function) };
        g_array_append_val(targets, target);
    }
    return targets;
}

static gboolean reads_return_address(PlBinary *binary, const PlFunction *function, unsigned depth)
{
    const PlExits *exits = pl_functions_exits(binary, function);
    for (guint i = 0; i < exits->stack_loads->len; i++) {
        const PlStackLoad *load = &g_array_index(exits->stack_loads, PlStackLoad, i);
        FrameRule rule = rule_at(binary, load->address);
        if (rule.is_known
                ? rule.base == load->base && rule.offset - PL_WORD == load->offset
                : load->base == PL_DWARF_FP || (load->address == function->code.start && !load->offset))
            return TRUE;
    }
    for (guint i = 0; depth < MOST_TAIL_DEPTH && i < MIN(exits->tail_callees->len, MOST_TAIL_CALLEES); i++)
        if (reads_return_address(binary, exits->tail_callees->pdata[i], depth + 1))
            return TRUE;
    return FALSE;
}

void pl_probeable_plan_detours(PlBinary *binary, GArray *targets)
{
    pl_detours_plan(&binary->image, targets);
    for (guint i = 0; i < targets->len; i++) {
        PlTarget *target = &g_array_index(targets, PlTarget, i);
        target->count_only =
            target->owner && !target->refusal && reads_return_address(binary, target->owner, 0);
    }
}
