#include "capture/x86_64/linkage.h"

#include "capture/x86_64/code_scan.h"
#include "capture/x86_64/instruction.h"

/* Whether it is a jump or a call, as @mnemonic says, through a word at a fixed address. */
static gboolean goes_through_slot(const PlInstruction *instruction, ZydisMnemonic mnemonic, uint64_t *slot)
{
    uint64_t target;
    return instruction->z.mnemonic == mnemonic && !pl_instruction_target(instruction, &target) &&
           pl_instruction_relative_operand(instruction, slot);
}

static gboolean stub_at(const PlImage *image, uint64_t address, PlLinkStub *stub)
{
    PlInstruction jump;
    if (!pl_instruction_decode(image, address, &jump) ||
        (jump.z.mnemonic == ZYDIS_MNEMONIC_ENDBR64 && !pl_instruction_decode(image, jump.next, &jump)))
        return FALSE;
    stub->code = (PlRange){ address, jump.next };
    return goes_through_slot(&jump, ZYDIS_MNEMONIC_JMP, &stub->slot);
}

void pl_linkage_add_stubs(const PlImage *image, PlRange section, GArray *stubs)
{
    enum { ALIGNMENT = 8 };
    PlLinkStub stub;
    for (uint64_t address = section.start; address < section.end; address += ALIGNMENT)
        if (stub_at(image, address, &stub))
            g_array_append_val(stubs, stub);
}

uint64_t pl_linkage_slot_called(const PlImage *image, uint64_t return_address)
{
    enum { INDIRECT_CALL_SIZE = 6 };
    PlLinkStub stub;
    PlInstruction call;
    uint64_t address;
    if (pl_direct_call_before(image, return_address, &address))
        return stub_at(image, address, &stub) ? stub.slot : 0;
    return pl_instruction_decode(image, return_address - INDIRECT_CALL_SIZE, &call) &&
                   call.next == return_address && goes_through_slot(&call, ZYDIS_MNEMONIC_CALL, &address)
               ? address
               : 0;
}

void pl_linkage_add_variants(const PlImage *image, PlRange resolver, GArray *addresses)
{
    PL_EACH_INSTRUCTION (instruction, image, resolver) {
        uint64_t address;
        if (instruction.z.mnemonic == ZYDIS_MNEMONIC_LEA &&
            pl_instruction_relative_operand(&instruction, &address) &&
            pl_image_extent(image, address).start == address)
            g_array_append_val(addresses, address);
    }
}
