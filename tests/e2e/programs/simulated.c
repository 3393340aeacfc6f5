/* Work whose instructions, sizes and passes are known. Run it as `program SCENE SIZE`. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#ifndef ROUNDS
#define ROUNDS 100
#endif

enum { ITEMS = 2000, BUFFER = 1 << 14 };

typedef struct Node {
    struct Node *next;
    long unused[3];
} Node;

/* copy_words(to, from, n) runs 5n + 1 instructions, with n + 1 loads and n stores. */
void copy_words(long *to, const long *from, long n);
__asm__(".text; .globl copy_words; .type copy_words, @function; copy_words: .cfi_startproc\n"
        "mov -8(%rsi,%rdx,8), %rax; mov %rax, -8(%rdi,%rdx,8); nop; dec %rdx; jnz copy_words; ret\n"
        ".cfi_endproc; .size copy_words, . - copy_words");

KEEP long count_nodes(const Node *node)
{
    long count = 0;
    for (; node; node = node->next)
        count++;
    return count;
}

KEEP long sum_items(const volatile long *items, long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++)
        sum += items[i];
    return sum;
}

/* Its input is the first half. It reads that twice, and the second only after writing it. */
KEEP long use_scratch(long *items, long half)
{
    copy_words(items + half, items, half);
    return sum_items(items, 2 * half);
}

KEEP long read_blocks(int file, volatile long *buffer, long blocks)
{
    long sum = 0;
    while (blocks-- && read(file, (long *)buffer, BUFFER) == BUFFER)
        for (size_t i = 0; i < BUFFER / sizeof *buffer; i++)
            sum += buffer[i];
    return sum;
}

KEEP long count_pairs(const volatile long *items, long n)
{
    long pairs = 0;
    for (long i = 0; i < n; i++)
        for (long k = 0; k < i; k++)
            pairs += items[k] == i;
    return pairs;
}

KEEP long look_up(const volatile long *table, unsigned mask, long times)
{
    long sum = 0;
    for (unsigned state = 1; times--; state = state * 1664525 + 1013904223)
        sum += table[state >> 16 & mask];
    return sum;
}

KEEP long count_node_pairs(const Node *node)
{
    long pairs = 0;
    for (; node; node = node->next)
        pairs += count_nodes(node);
    return pairs;
}

/* The table is most of what it reads, and little of what it does. */
KEEP long consult_and_walk(const long *table, const Node *node)
{
    long sum = sum_items(table, ITEMS) + look_up(table, 1, rand() % 20);
    for (; node; node = node->next)
        for (volatile int turn = 0; turn < 50; turn++)
            sum++;
    return sum;
}

static ucontext_t caller, coroutine;

KEEP long yield_between(long *items, long n)
{
    long sum = sum_items(items, n);
    swapcontext(&coroutine, &caller);
    return sum + sum_items(items, n);
}

static void run_coroutine(void)
{
    static long items[ITEMS];
    for (long n = 1;; n++)
        yield_between(items, n);
}

static long switch_stacks(long *items)
{
    long sum = 0;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
    makecontext(&coroutine, run_coroutine, 0);
    for (int i = 0; i < ROUNDS; i++) {
        swapcontext(&caller, &coroutine);
        sum += sum_items(items, ITEMS);
    }
    return sum;
}

static Node *make_list(void)
{
    Node *nodes = calloc(ITEMS, sizeof *nodes);
    for (int i = 1; i < ITEMS; i++)
        nodes[i].next = nodes + i - 1;
    return nodes;
}

static long vary_shapes(const long *items)
{
    const Node *nodes = make_list();
    long sum = 0;
    for (int i = 0; i < ROUNDS; i++)
        sum += count_node_pairs(nodes + rand() % (ITEMS / 4)) + consult_and_walk(items, nodes + rand() % 200);
    return sum;
}

static long vary_sizes(long *items)
{
    const Node *nodes = make_list();
    long sum = 0;
    for (int i = 0; i < ROUNDS; i++)
        sum += count_nodes(nodes + rand() % ITEMS) + use_scratch(items, 1 + rand() % (ITEMS / 2));
    return sum;
}

int main(int argc, char **argv)
{
    static const long constants[2048] = { 1 };
    long size = argc > 2 ? atol(argv[2]) : 0, *items = calloc(1 << 14, sizeof *items);
    const char *scene = argv[1];
    printf("%ld\n", !strcmp(scene, "sizes")       ? vary_sizes(items)
                    : !strcmp(scene, "shapes")    ? vary_shapes(items)
                    : !strcmp(scene, "coroutine") ? switch_stacks(items)
                    : !strcmp(scene, "read")      ? read_blocks(open("/dev/zero", O_RDONLY), items, size)
                    : !strcmp(scene, "pairs")     ? count_pairs(items, size)
                    : !strcmp(scene, "table")     ? look_up(items, 255, size)
                                                  : look_up(constants, 2047, size));
    return 0;
}
