#include "capture/x86_64/pointer_use.h"

#include "capture/x86_64/instruction.h"

enum { REGISTERS = 16, MOST_INSTRUCTIONS = 16000, MOST_DEPTH = 3, MOST_HOPS = 4 };
/* As instructions number them. */
static const int argument_registers[PL_ARGUMENT_REGISTERS] = { 7, 6, 2, 1, 8, 9 };
static const int scratch_registers[] = { 0, 1, 2, 6, 7, 8, 9, 10, 11 };

/* A known value plus @offset: an address in a stack frame, or one that an argument leads to. Zeros if
 * unknown. */
typedef struct {
    PlPointerUse *use;
    GHashTable *frame; /* AbstractValue * by offset */
    int64_t offset, hops;
} AbstractValue;

typedef struct {
    AbstractValue registers[REGISTERS];
    PlPointerUse *compared[2]; /* by the instruction that last set the flags */
} State;

typedef struct {
    PlRange code;
    AbstractValue arguments[PL_ARGUMENT_REGISTERS];
} Call;

typedef struct {
    const PlImage *image;
    ZydisDecoder decoder;
    GPtrArray *frames;
    GHashTable *known_calls; /* GBytes * of a Call */
    GPtrArray *next_calls;   /* the same, one level further down */
    unsigned depth, instructions;
} Dataflow;

static void use_clear(PlPointerUse *use)
{
    g_clear_pointer(&use->fields, g_hash_table_unref);
    g_slist_free(use->ends);
}

static void use_free(gpointer use)
{
    use_clear(use);
    g_free(use);
}

void pl_argument_uses_free(PlArgumentUses *uses)
{
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++)
        use_clear(&uses->arguments[i]);
    g_free(uses);
}

const PlPointerUse *pl_pointer_use_field(const PlPointerUse *pointer, int64_t offset)
{
    return pointer && pointer->fields ? g_hash_table_lookup(pointer->fields, GSIZE_TO_POINTER(offset)) : NULL;
}

/* NULL unless it is a general register, or a part of one. */
static AbstractValue *register_of(State *state, ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? &state->registers[ZydisRegisterGetId(whole)]
                                                                : NULL;
}

/* An index is ignored, so every element of an array counts as its first. */
static AbstractValue address_of(State *state, const ZydisDecodedOperand *operand)
{
    const AbstractValue *base = register_of(state, operand->mem.base);
    AbstractValue address = base ? *base : (AbstractValue){ 0 };
    address.offset += address.use || address.frame ? operand->mem.disp.value : 0;
    return address;
}

/* Notes a use of the memory at @address, and returns what it holds. */
static AbstractValue visit(const Dataflow *flow, AbstractValue address, gboolean is_read)
{
    gpointer key = GSIZE_TO_POINTER(address.offset);
    const AbstractValue *held = address.frame ? g_hash_table_lookup(address.frame, key) : NULL;
    if (!address.use || address.hops == MOST_HOPS)
        return held ? *held : (AbstractValue){ 0 };
    if (!address.use->fields)
        address.use->fields = g_hash_table_new_full(NULL, NULL, NULL, use_free);
    PlPointerUse *field = g_hash_table_lookup(address.use->fields, key);
    if (!field) {
        field = g_new0(PlPointerUse, 1);
        field->depth = flow->depth;
        g_hash_table_insert(address.use->fields, key, field);
    }
    field->is_read |= is_read;
    return (AbstractValue){ .use = field, .hops = address.hops + 1 };
}

static void store(AbstractValue address, AbstractValue value)
{
    if (address.frame)
        g_hash_table_insert(address.frame, GSIZE_TO_POINTER(address.offset), g_memdup2(&value, sizeof value));
}

static AbstractValue read_operand(const Dataflow *flow, State *state, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN
                   ? address_of(state, operand)
                   : visit(flow, address_of(state, operand),
                           operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
    const AbstractValue *value =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_of(state, operand->reg.value) : NULL;
    return value ? *value : (AbstractValue){ 0 };
}

/* The pointer, if any, that the instruction leaves in its first operand. */
static AbstractValue result_of(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands,
                               AbstractValue first, AbstractValue second)
{
    gboolean is_constant = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (operands[0].size != 8 * PL_WORD)
        return (AbstractValue){ 0 };
    if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA)
        return second;
    if (mnemonic == ZYDIS_MNEMONIC_AND && first.frame) /* It only aligns the stack. */
        return first;
    if ((mnemonic != ZYDIS_MNEMONIC_ADD && mnemonic != ZYDIS_MNEMONIC_SUB) || !(first.use || first.frame))
        return (AbstractValue){ 0 };
    if (is_constant)
        first.offset += mnemonic == ZYDIS_MNEMONIC_ADD ? operands[1].imm.value.s : -operands[1].imm.value.s;
    return first;
}

/* A wider load is a copy, which says nothing of types. */
static void note_width(const ZydisDecodedOperand *operand, PlPointerUse *field)
{
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) ||
        operand->size > 8 * PL_WORD)
        return;
    if (operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 ||
        operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64)
        field->real_widths |= operand->size / 8;
    else if (operand->element_count == 1)
        field->integer_widths |= operand->size / 8;
}

static gboolean needs_numbers(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_CVTSI2SD:
    case ZYDIS_MNEMONIC_CVTSI2SS:
        return TRUE;
    default:
        return FALSE;
    }
}

static void note_number(PlPointerUse *use)
{
    if (use)
        use->is_number = TRUE;
}

/* Addresses are compared without sign, and with no constant but 0. */
static void note_numbers(State *state, const ZydisDecodedInstruction *z, const ZydisDecodedOperand *operands,
                         const AbstractValue *values)
{
    for (unsigned i = 0; i < z->operand_count_visible; i++) {
        gboolean is_scaled = operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && operands[i].mem.scale > 1;
        const AbstractValue *index = is_scaled ? register_of(state, operands[i].mem.index) : NULL;
        note_number(index ? index->use : NULL);
        if (needs_numbers(z->mnemonic) && operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            note_number(values[i].use);
    }
    gboolean compares = z->mnemonic == ZYDIS_MNEMONIC_CMP || z->mnemonic == ZYDIS_MNEMONIC_TEST;
    if (z->mnemonic == ZYDIS_MNEMONIC_CMP && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
        operands[1].imm.value.s > 0)
        note_number(values[0].use);
    for (size_t i = 0; z->cpu_flags && i < G_N_ELEMENTS(state->compared); i++) {
        if (z->cpu_flags->tested & ZYDIS_CPUFLAG_SF)
            note_number(state->compared[i]);
        if (z->cpu_flags->modified)
            state->compared[i] = compares ? values[i].use : NULL;
    }
}

/* Two pointers that are compared as they came may only be tested for being the same object. */
static void note_range(ZydisMnemonic mnemonic, AbstractValue first, AbstractValue second)
{
    if (!first.use || !second.use || first.use == second.use ||
        !(mnemonic == ZYDIS_MNEMONIC_SUB ||
          (mnemonic == ZYDIS_MNEMONIC_CMP && first.offset != second.offset)))
        return;
    gboolean is_first_start = mnemonic == ZYDIS_MNEMONIC_CMP && first.offset > second.offset;
    PlPointerUse *start = is_first_start ? first.use : second.use,
                 *end = is_first_start ? second.use : first.use;
    if (!g_slist_find(start->ends, end))
        start->ends = g_slist_prepend(start->ends, end);
}

static void execute(const Dataflow *flow, State *state, const PlInstruction *instruction)
{
    ZydisDecodedInstruction z;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = { 0 };
    AbstractValue values[ZYDIS_MAX_OPERAND_COUNT] = { 0 }, *stack = &state->registers[PL_BASE_RSP];
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&flow->decoder, instruction->bytes, instruction->z.length, &z, operands)))
        return;
    for (unsigned i = 0; i < z.operand_count_visible; i++) {
        values[i] = read_operand(flow, state, &operands[i]);
        if (values[i].use && operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            address_of(state, &operands[i]).use)
            note_width(&operands[i], values[i].use);
    }
    note_numbers(state, &z, operands, values);
    note_range(z.mnemonic, values[0], values[1]);
    AbstractValue result = result_of(z.mnemonic, operands, values[0], values[1]);
    if (z.mnemonic == ZYDIS_MNEMONIC_PUSH) {
        stack->offset -= PL_WORD;
        store(*stack, values[0]);
    } else if (z.mnemonic == ZYDIS_MNEMONIC_POP) {
        result = visit(flow, *stack, TRUE);
        stack->offset += PL_WORD;
    }
    for (unsigned i = 0; i < z.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        gboolean is_visible = i < z.operand_count_visible;
        AbstractValue *target =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_of(state, operand->reg.value) : NULL;
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_WRITE))
            continue;
        if (target && (is_visible || target != stack))
            *target = i ? (AbstractValue){ 0 } : result;
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && is_visible)
            store(address_of(state, operand), result);
    }
}

static void note_call(Dataflow *flow, const State *state, uint64_t target)
{
    Call call = { .code = pl_image_extent(flow->image, target) };
    gboolean passes_pointer = FALSE;
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++) {
        call.arguments[i] = state->registers[argument_registers[i]];
        passes_pointer |= call.arguments[i].use != NULL;
    }
    if (!passes_pointer || call.code.start != target)
        return;
    GBytes *bytes = g_bytes_new(&call, sizeof call);
    if (g_hash_table_contains(flow->known_calls, bytes)) {
        g_bytes_unref(bytes);
        return;
    }
    g_hash_table_add(flow->known_calls, bytes);
    g_ptr_array_add(flow->next_calls, bytes);
}

static void follow_call(Dataflow *flow, const Call *call)
{
    State state = { .registers[PL_BASE_RSP].frame = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_ptr_array_add(flow->frames, state.registers[PL_BASE_RSP].frame);
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++)
        state.registers[argument_registers[i]] = call->arguments[i];
    /* Code after a jump or a return starts as the first jump to it left things. */
    g_autoptr(GHashTable) at_targets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    gboolean falls_through = TRUE;
    PL_EACH_INSTRUCTION (instruction, flow->image, call->code) {
        if (flow->instructions++ > MOST_INSTRUCTIONS)
            break;
        if (pl_instruction_is_padding(&instruction))
            continue;
        const State *saved = g_hash_table_lookup(at_targets, GSIZE_TO_POINTER(instruction.address));
        if (saved && !falls_through)
            state = *saved;
        falls_through = !pl_instruction_ends_flow(&instruction);
        execute(flow, &state, &instruction);

        uint64_t target;
        gboolean is_direct = pl_instruction_target(&instruction, &target);
        if (is_direct && !pl_range_has(call->code, target))
            note_call(flow, &state, target);
        else if (is_direct && !g_hash_table_contains(at_targets, GSIZE_TO_POINTER(target)))
            g_hash_table_insert(at_targets, GSIZE_TO_POINTER(target), g_memdup2(&state, sizeof state));
        for (size_t i = 0; pl_instruction_is_call(&instruction) && i < G_N_ELEMENTS(scratch_registers); i++)
            state.registers[scratch_registers[i]] = (AbstractValue){ 0 };
    }
}

PlArgumentUses *pl_argument_uses_find(const PlImage *image, PlRange code)
{
    PlArgumentUses *uses = g_new0(PlArgumentUses, 1);
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) known_calls =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GPtrArray) next_calls = g_ptr_array_new();
    Dataflow flow = {
        .image = image, .frames = frames, .known_calls = known_calls, .next_calls = next_calls
    };
    ZydisDecoderInit(&flow.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Call first = { .code = code };
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++)
        first.arguments[i].use = &uses->arguments[i];
    follow_call(&flow, &first);
    for (flow.depth = 1; flow.depth <= MOST_DEPTH; flow.depth++) {
        gsize count;
        g_autofree GBytes **calls = (GBytes **)g_ptr_array_steal(next_calls, &count);
        for (gsize i = 0; i < count && flow.instructions < MOST_INSTRUCTIONS; i++)
            follow_call(&flow, g_bytes_get_data(calls[i], NULL));
    }
    return uses;
}
