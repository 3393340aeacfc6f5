#include "capture/x86_64/abi.h"

#include <asm/perf_regs.h>

const PlRegister pl_argument_registers[PL_ARGUMENT_REGISTERS] = {
    { 5, "rdi", 2 }, { 4, "rsi", 1 }, { 1, "rdx", 0 }, { 2, "rcx", 7 }, { 8, "r8", 3 }, { 9, "r9", 4 },
};

const PlRegister pl_go_registers[2] = { { 0, "rax", 8 }, { 3, "rbx", 9 } };

const guint8 pl_perf_registers[PL_DWARF_REGISTERS] = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
    PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
    PERF_REG_X86_R15, PERF_REG_X86_IP,
};

gboolean pl_abi_carries_arguments(unsigned number, gboolean is_go)
{
    if (is_go && (number == pl_go_registers[0].number || number == pl_go_registers[1].number))
        return TRUE;
    for (unsigned i = 0; i < PL_ARGUMENT_REGISTERS; i++)
        if (pl_argument_registers[i].number == number)
            return TRUE;
    return number - PL_DWARF_FIRST_VECTOR < PL_VECTOR_REGISTERS;
}

void pl_abi_type_add(PlAbiType *type, uint64_t offset, uint64_t size, PlClass kind)
{
    if (!size)
        return;
    if (offset % size)
        kind = PL_CLASS_MEMORY;
    else
        type->alignment = MAX(type->alignment, size);
    for (uint64_t word = offset / PL_WORD; word <= (offset + size - 1) / PL_WORD && word < 2; word++) {
        gboolean mixes_x87 =
            type->words[word] && (kind == PL_CLASS_X87) != (type->words[word] == PL_CLASS_X87);
        type->words[word] = mixes_x87 ? PL_CLASS_MEMORY : MAX(type->words[word], kind);
    }
}

void pl_abi_type_add_vector(PlAbiType *type, uint64_t offset, uint64_t size)
{
    pl_abi_type_add(type, offset, size, PL_CLASS_VECTOR_REST);
    pl_abi_type_add(type, offset, MIN(size, PL_WORD), PL_CLASS_FLOAT);
    type->is_vector |= size == type->size;
}

static gboolean has_class(const PlAbiType *type, PlClass kind)
{
    return type->words[0] == kind || type->words[1] == kind;
}

gboolean pl_abi_type_is_returned_in_memory(const PlAbiType *type)
{
    return (type->size > 2 * PL_WORD && !type->is_vector) || has_class(type, PL_CLASS_MEMORY);
}

PlPassing pl_arguments_add(PlArguments *arguments, const PlAbiType *type)
{
    PlPassing passing = { .registers = { -1, -1 } };
    PlArguments after = *arguments;
    gboolean fits = !pl_abi_type_is_returned_in_memory(type) && !has_class(type, PL_CLASS_X87);
    for (unsigned word = 0; fits && word < 2; word++) {
        if (type->words[word] == PL_CLASS_INTEGER) {
            fits = after.integers < PL_ARGUMENT_REGISTERS;
            passing.registers[word] = fits ? (int)pl_argument_registers[after.integers++].number : -1;
        } else if (type->words[word] == PL_CLASS_FLOAT) {
            fits = after.vectors < PL_VECTOR_REGISTERS;
            passing.registers[word] = PL_DWARF_FIRST_VECTOR + after.vectors++;
        }
    }
    if (fits) {
        *arguments = after;
        return passing;
    }
    uint64_t alignment = MAX(type->alignment, PL_WORD);
    uint64_t offset = (arguments->stack + alignment - 1) / alignment * alignment;
    arguments->stack = offset + type->size;
    return (PlPassing){ .on_stack = TRUE,
                        .stack_offset = PL_ENTRY_FRAME_OFFSET + offset,
                        .registers = { -1, -1 } };
}
