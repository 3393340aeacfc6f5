// Has functions whose first five bytes hold a loop target, a rip-relative operand, a call or a conditional jump.
// build: gcc -Os -g -fcf-protection=none {src} -o {out}
// build: gcc -Os -g -fcf-protection=full {src} -o {out}
// build: clang -Oz -g -Dnoipa=noinline {src} -o {out}
// calls: list_length=500 last_node=500 is_limit=500 twice_scaled=500 add_if_any=500
// timed: list_length last_node is_limit twice_scaled add_if_any
#include <stdio.h>

#define KEEP __attribute__((noipa))

struct node {
    struct node *next;
    long value;
};

int limit;

/* The loop starts two bytes into the function. */
KEEP int list_length(const struct node *node)
{
    int length = 0;
    for (; node; node = node->next)
        length++;
    return length;
}

/* The loop starts at the function's first byte. */
KEEP const struct node *last_node(const struct node *node)
{
    while (node->next)
        node = node->next;
    return node;
}

/* Starts with a rip-relative operand that is followed by an immediate. */
KEEP _Bool is_limit(void)
{
    return limit == 250;
}

static __attribute__((noinline, noclone)) long scaled(long x)
{
    return x * 1000 + 1;
}

/* Starts with a call. */
__attribute__((noinline, noclone)) long twice_scaled(long x)
{
    return 2 * scaled(x);
}

/* Starts with a conditional jump that has only a short form. */
KEEP long add_if_any(long a, long b, long c, long count)
{
    __asm__ goto("jrcxz %l[none]" : : "c"(count) : : none);
    return a + b + c;
none:
    return -1;
}

int main(void)
{
    static struct node nodes[10];
    int wrong = 0;
    for (int i = 0; i < 9; i++)
        nodes[i].next = &nodes[i + 1];
    for (int i = 0; i < 500; i++) {
        limit = i;
        wrong += list_length(&nodes[i % 10]) != 10 - i % 10;
        wrong += last_node(&nodes[i % 10]) != &nodes[9];
        wrong += is_limit() != (i == 250);
        wrong += twice_scaled(i) != 2000 * i + 2;
        wrong += add_if_any(i, 2, 3, i % 2) != (i % 2 ? i + 5 : -1);
    }
    printf("wrong %d\n", wrong);
    return wrong != 0;
}
