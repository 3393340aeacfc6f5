#include "capture/x86_64/detour.h"

#include <string.h>

enum { BASE = 0x1000, SIZE = 512, TRAP = 0xcc };

typedef struct {
    uint8_t bytes[SIZE];
    PlImage image;
    GArray *targets;
} Code;

#define PUT(code, offset, ...)                                                                               \
    put(code, offset, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

/* Adds a function, in rising order of address. Between functions there is padding. */
static void put(Code *code, uint64_t offset, const uint8_t *bytes, size_t size)
{
    PlTarget target = { .code = { BASE + offset, BASE + offset + size } };
    memcpy(code->bytes + offset, bytes, size);
    g_array_append_val(code->image.starts, target.code.start);
    g_array_append_val(code->image.functions, target.code);
    g_array_append_val(code->targets, target);
}

static void set_up(Code *code, gconstpointer unused)
{
    (void)unused;
    memset(code->bytes, TRAP, SIZE);
    PlSegment segment = { { BASE, BASE + SIZE }, code->bytes, TRUE };
    code->image.segments = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof segment), &segment, 1);
    code->image.starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    code->image.functions = g_array_new(FALSE, FALSE, sizeof(PlRange));
    code->targets = pl_targets_new();
}

static void tear_down(Code *code, gconstpointer unused)
{
    (void)unused;
    g_array_unref(code->image.segments);
    g_array_unref(code->image.starts);
    g_array_unref(code->image.functions);
    g_array_unref(code->targets);
}

static const PlTarget *plan_first(Code *code)
{
    pl_detours_plan(&code->image, code->targets);
    return &g_array_index(code->targets, PlTarget, 0);
}

#define XOR_EAX 0x31, 0xc0
#define DEC_RDI 0x48, 0xff, 0xcf
#define CALL_RSI 0xff, 0xd6
#define JNZ(back) 0x75, (uint8_t)(-(back))
#define RET 0xc3

static void test_loop_moves_whole(Code *code, gconstpointer unused)
{
    (void)unused;
    PUT(code, 0, XOR_EAX, DEC_RDI, DEC_RDI, JNZ(8), RET);
    const PlTarget *target = plan_first(code);
    g_assert_null(target->refusal);
    g_assert_cmpuint(target->detour.end, ==, BASE + 10);
    g_assert_cmpuint(target->detour.redirected->len, ==, 0);
}

static void test_loop_with_a_call_gets_an_island(Code *code, gconstpointer unused)
{
    (void)unused;
    PUT(code, 0, XOR_EAX, DEC_RDI, DEC_RDI, DEC_RDI, CALL_RSI, JNZ(13), RET);
    const PlTarget *target = plan_first(code);
    g_assert_null(target->refusal);
    g_assert_cmpuint(target->detour.island_count, ==, 1);
    g_assert_cmpuint(target->detour.island_targets[0], ==, BASE + 2);
}

static void test_early_return_address_needs_a_short_jump(Code *code, gconstpointer unused)
{
    (void)unused;
    PUT(code, 0, CALL_RSI, DEC_RDI, RET);
    PUT(code, 16, DEC_RDI, DEC_RDI, RET);
    const PlTarget *target = plan_first(code);
    g_assert_null(target->refusal);
    g_assert_cmpuint(target->detour.end, ==, BASE + 2);
    g_assert_cmpuint(target->detour.jump, ==, BASE + 16 - PL_JUMP_SIZE);
}

static void test_tiny_function_needs_padding(Code *code, gconstpointer unused)
{
    (void)unused;
    PUT(code, 0, RET);
    PUT(code, 1, RET);
    g_assert_nonnull(strstr(plan_first(code)->refusal, "too small"));
    g_assert_null(g_array_index(code->targets, PlTarget, 1).refusal);
}

static void test_jump_into_an_instruction_is_refused(Code *code, gconstpointer unused)
{
    (void)unused;
    PUT(code, 0, DEC_RDI, DEC_RDI, JNZ(7), RET);
    g_assert_nonnull(strstr(plan_first(code)->refusal, "a jump leads into"));
}

static void test_data_that_looks_like_a_branch_is_never_rewritten(Code *code, gconstpointer unused)
{
    (void)unused;
    PUT(code, 0, DEC_RDI, DEC_RDI, DEC_RDI, DEC_RDI, RET);
    memcpy(code->bytes + 13, (const uint8_t[]){ JNZ(12), RET }, 3);
    const PlTarget *target = plan_first(code);
    g_assert_true(target->refusal || !target->detour.redirected->len);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/detour/loop", Code, NULL, set_up, test_loop_moves_whole, tear_down);
    g_test_add("/detour/island", Code, NULL, set_up, test_loop_with_a_call_gets_an_island, tear_down);
    g_test_add("/detour/short-jump", Code, NULL, set_up, test_early_return_address_needs_a_short_jump,
               tear_down);
    g_test_add("/detour/tiny", Code, NULL, set_up, test_tiny_function_needs_padding, tear_down);
    g_test_add("/detour/mid-instruction", Code, NULL, set_up, test_jump_into_an_instruction_is_refused,
               tear_down);
    g_test_add("/detour/data", Code, NULL, set_up, test_data_that_looks_like_a_branch_is_never_rewritten,
               tear_down);
    return g_test_run();
}
