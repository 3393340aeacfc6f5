#include "guest/simulator/instrument.h"

#include "guest/agent/requests.h"
#include "guest/simulator/contexts.h"
#include "guest/simulator/guest_reads.h"
#include "guest/simulator/shadow_stack.h"
#include "guest/simulator/x86_64/faster_helpers.h"

/* What a value is known to be, within its block. */
typedef enum {
    UNKNOWN,
    ON_THE_STACK, /* worked out from the stack pointer or the frame pointer */
    STACK_SLOT,   /* the stack pointer plus a constant */
    STACK_POINTER,
} Origin;

typedef struct {
    IRSB *out;
    uint8_t *origins;          /* by temporary of the original block */
    PlRunningCounts pending;   /* not added yet */
    uint64_t loaded;           /* bytes, likewise */
    unsigned traced;           /* accesses that the trace's end has yet to move past */
    IRExpr *trace_end, *site;  /* NULL until they are loaded */
    const IRExpr *last_traced; /* its address */
    bool has_traced;
} Block;

static IRExpr *number(uint64_t value)
{
    return IRExpr_Const(IRConst_U64(value));
}

static IRExpr *assign(const Block *block, IRExpr *value)
{
    IRTemp temporary = newIRTemp(block->out->tyenv, typeOfIRExpr(block->out->tyenv, value));
    addStmtToIRSB(block->out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *operate(const Block *block, IROp operation, IRExpr *left, IRExpr *right)
{
    return assign(block, IRExpr_Binop(operation, left, right));
}

static IRExpr *load(const Block *block, const void *variable)
{
    return assign(block, IRExpr_Load(Iend_LE, Ity_I64, number((Addr)variable)));
}

static void store(const Block *block, IRExpr *address, IRExpr *value)
{
    addStmtToIRSB(block->out, IRStmt_Store(Iend_LE, address, value));
}

static IRExpr *stack_pointer(const Block *block)
{
    return assign(block, IRExpr_Get(PL_GUEST_SP, Ity_I64));
}

static void add_to(const Block *block, uint64_t *counter, IRExpr *amount)
{
    store(block, number((Addr)counter), operate(block, Iop_Add64, load(block, counter), amount));
}

static bool counts(PlMetric metric)
{
    return pl_settings.meters & PL_METRIC_BIT(metric);
}

/* Brings the counts and the trace up to date, as must be done before control may leave the block. */
static void flush(Block *block)
{
    uint64_t unsettled = block->pending.instructions | block->loaded << PL_UNSETTLED_BYTES_SHIFT;
    if (unsettled)
        addStmtToIRSB(block->out,
                      IRStmt_Put(PL_UNSETTLED,
                                 operate(block, Iop_Add64, assign(block, IRExpr_Get(PL_UNSETTLED, Ity_I64)),
                                         number(unsettled))));
    if (block->pending.loads)
        add_to(block, &pl_counts.loads, number(block->pending.loads));
    if (block->pending.stores)
        add_to(block, &pl_counts.stores, number(block->pending.stores));
    if (block->traced) {
        block->trace_end = operate(block, Iop_Add64, block->trace_end, number(block->traced * sizeof(Addr)));
        store(block, number((Addr)&pl_trace.end), block->trace_end);
    }
    block->pending = (PlRunningCounts){ 0 };
    block->loaded = block->traced = 0;
}

static void call(Block *block, IRExpr *guard, const char *name, void *helper, IRExpr **arguments)
{
    flush(block);
    IRDirty *dirty = unsafeIRDirty_0_N(0, name, VG_(fnptr_to_fnentry)(helper), arguments);
    typedef __typeof__(*dirty->fxState) Effect;
    if (guard)
        dirty->guard = guard;
    if (arguments[0] && arguments[0]->tag == Iex_GSPTR) {
        dirty->nFxState = 2;
        dirty->fxState[0] = (Effect){ Ifx_Read, 0, sizeof(PlGuestState), 0, 0 };
        dirty->fxState[1] = (Effect){ Ifx_Modify, PL_UNSETTLED, sizeof(uint64_t), 0, 0 };
    }
    /* This keeps loads of our variables on their side of the call. */
    dirty->mFx = Ifx_Modify;
    dirty->mAddr = number((Addr)&pl_trace);
    dirty->mSize = sizeof(Addr);
    addStmtToIRSB(block->out, IRStmt_Dirty(dirty));
    block->last_traced = block->trace_end = block->site = NULL;
}
#define CALL(block, guard, helper, arguments) call(block, guard, #helper, helper, arguments)

static Origin origin_of(const Block *block, const IRExpr *atom)
{
    return atom->tag == Iex_RdTmp ? block->origins[atom->Iex.RdTmp.tmp] : UNKNOWN;
}

static Origin origin_of_value(const Block *block, const IRExpr *value)
{
    if (value->tag == Iex_Get)
        return value->Iex.Get.offset == PL_GUEST_SP   ? STACK_POINTER
               : value->Iex.Get.offset == PL_GUEST_FP ? ON_THE_STACK
                                                      : UNKNOWN;
    if (value->tag != Iex_Binop)
        return origin_of(block, value);
    IROp operation = value->Iex.Binop.op;
    Origin left = origin_of(block, value->Iex.Binop.arg1);
    if (left == UNKNOWN || (operation != Iop_Add64 && operation != Iop_Sub64 && operation != Iop_And64))
        return UNKNOWN;
    return left >= STACK_SLOT && value->Iex.Binop.arg2->tag == Iex_Const ? STACK_SLOT : ON_THE_STACK;
}

/* Return addresses, saved registers, locals and what lies at a fixed address are half of all accesses, and
 * cannot grow with an input. A store to a local is needed still, as a callee may read it through a pointer. A
 * store to what was just loaded tells nothing new. */
static bool is_traced(const Block *block, const IRExpr *address, bool is_load)
{
    if (pl_models_cache || !pl_measures_sizes)
        return pl_models_cache;
    return address->tag != Iex_Const && origin_of(block, address) < (is_load ? STACK_SLOT : STACK_POINTER) &&
           (is_load || !block->last_traced || !eqIRAtom(address, block->last_traced));
}

static void trace(Block *block, IRExpr *address, unsigned size, bool is_load, IRExpr *guard)
{
    block->has_traced = true;
    if (!block->trace_end) {
        block->trace_end = load(block, &pl_trace.end);
        block->site = load(block, &pl_trace.site);
    }
    block->last_traced = guard ? NULL : address;
    IRExpr *shifted = operate(block, Iop_Shl64, address, IRExpr_Const(IRConst_U8(PL_ACCESS_ADDRESS_SHIFT)));
    uint64_t kind = (size < PL_MAX_ACCESS_SIZE ? size : PL_MAX_ACCESS_SIZE) | is_load * PL_ACCESS_IS_LOAD;
    IRExpr *access = operate(
        block, Iop_Add64, is_load ? operate(block, Iop_Add64, shifted, block->site) : shifted, number(kind));
    block->loaded += is_load ? kind - PL_ACCESS_IS_LOAD : 0;
    if (guard) /* One that does not happen becomes a store to address 0. */
        access = assign(block, IRExpr_ITE(guard, access, number(1)));
    store(block, operate(block, Iop_Add64, block->trace_end, number(block->traced++ * sizeof(Addr))), access);
}

/* @guard is NULL for an access that always happens. */
static void add_access(Block *block, IRExpr *address, unsigned size, bool is_load, IRExpr *guard)
{
    bool is_counted = counts(is_load ? PL_METRIC_LOADS : PL_METRIC_STORES);
    if (is_counted && guard)
        add_to(block, is_load ? &pl_counts.loads : &pl_counts.stores,
               assign(block, IRExpr_Unop(Iop_1Uto64, guard)));
    else if (is_counted)
        ++*(is_load ? &block->pending.loads : &block->pending.stores);
    if (is_traced(block, address, is_load))
        trace(block, address, size, is_load, guard);
}

static unsigned size_of(const Block *block, const IRExpr *value)
{
    return sizeofIRType(typeOfIRExpr(block->out->tyenv, value));
}

static void add_accesses(Block *block, const IRStmt *statement)
{
    if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_Load) {
        IRExpr *value = statement->Ist.WrTmp.data;
        add_access(block, value->Iex.Load.addr, size_of(block, value), true, NULL);
    } else if (statement->tag == Ist_Store) {
        add_access(block, statement->Ist.Store.addr, size_of(block, statement->Ist.Store.data), false, NULL);
    } else if (statement->tag == Ist_LoadG) {
        const IRLoadG *guarded = statement->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(guarded->cvt, &widened, &loaded);
        add_access(block, guarded->addr, sizeofIRType(loaded), true, guarded->guard);
    } else if (statement->tag == Ist_StoreG) {
        const IRStoreG *guarded = statement->Ist.StoreG.details;
        add_access(block, guarded->addr, size_of(block, guarded->data), false, guarded->guard);
    } else if (statement->tag == Ist_CAS) {
        const IRCAS *swap = statement->Ist.CAS.details;
        unsigned size = size_of(block, swap->dataLo) * (swap->dataHi ? 2 : 1);
        add_access(block, swap->addr, size, true, NULL);
        add_access(block, swap->addr, size, false, NULL);
    } else if (statement->tag == Ist_Dirty && statement->Ist.Dirty.details->mFx != Ifx_None) {
        const IRDirty *dirty = statement->Ist.Dirty.details;
        if (dirty->mFx != Ifx_Write)
            add_access(block, dirty->mAddr, dirty->mSize, true, dirty->guard);
        if (dirty->mFx != Ifx_Read)
            add_access(block, dirty->mAddr, dirty->mSize, false, dirty->guard);
    }
}

static void begin_instruction(Block *block, Addr address)
{
    uint32_t site = pl_code_map_site_at(address);
    if (site != PL_NO_SITE)
        CALL(block, NULL, pl_on_entry, mkIRExprVec_2(IRExpr_GSPTR(), number(site)));
    block->pending.instructions++;
}

static void set_stack_pointer(Block *block, IRExpr *value)
{
    if (origin_of(block, value) == UNKNOWN && size_of(block, value) == sizeof(Addr))
        CALL(block, NULL, pl_on_stack_switch, mkIRExprVec_2(IRExpr_GSPTR(), value));
    if (value->tag == Iex_RdTmp)
        block->origins[value->Iex.RdTmp.tmp] = STACK_POINTER;
}

static void report_undecodable(Addr address)
{
    const char *path = pl_code_map_learn(address);
    pl_request(PL_TELLS_OF_INSTRUCTION, path ? path : "/", pl_guest_load(address, sizeof(uint64_t)));
}

static void end_block(Block *block)
{
    flush(block);
    if (block->out->jumpkind == Ijk_NoDecode)
        CALL(block, NULL, report_undecodable, mkIRExprVec_1(block->out->next));
    else if (block->out->jumpkind == Ijk_Ret ||
             (block->out->jumpkind == Ijk_Boring && block->out->next->tag != Iex_Const))
        CALL(block, operate(block, Iop_CmpLT64U, load(block, &pl_shadow.top_sp), stack_pointer(block)),
             pl_on_return, mkIRExprVec_1(IRExpr_GSPTR()));
}

static void add_statement(Block *block, IRStmt *statement)
{
    if (statement->tag == Ist_Exit)
        flush(block);
    else if (statement->tag == Ist_Put && statement->Ist.Put.offset == PL_GUEST_SP)
        set_stack_pointer(block, statement->Ist.Put.data);
    else if (statement->tag == Ist_WrTmp)
        block->origins[statement->Ist.WrTmp.tmp] = origin_of_value(block, statement->Ist.WrTmp.data);
    if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_CCall)
        pl_use_faster_helper(statement->Ist.WrTmp.data);
    add_accesses(block, statement);
    addStmtToIRSB(block->out, statement);
    if (statement->tag == Ist_IMark && statement->Ist.IMark.len)
        begin_instruction(block, statement->Ist.IMark.addr);
}

IRSB *pl_instrument(const IRSB *original, Addr start)
{
    Block block = { .out = deepCopyIRSBExceptStmts(original),
                    .origins = pl_allocate(original->tyenv->types_used + 1) };
    pl_code_map_learn(start);
    /* At the start no register is live, so the call costs least. It goes again if the block needs no room. */
    IRExpr *limit = number((Addr)(pl_trace.accesses + PL_TRACE_LENGTH));
    CALL(&block, operate(&block, Iop_CmpLT64U, limit, load(&block, &pl_trace.end)), pl_accesses_take_in,
         mkIRExprVec_0());
    int making_room = block.out->stmts_used - 1;
    for (int i = 0; i < original->stmts_used; i++)
        add_statement(&block, original->stmts[i]);
    end_block(&block);
    if (!block.has_traced)
        block.out->stmts[making_room] = IRStmt_NoOp();
    VG_(free)(block.origins);
    return block.out;
}
