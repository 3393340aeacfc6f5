// A tiny interpreter. Each node is run through two pointers, the second by a tail call, as a query plan's
// are.
#include <stdio.h>

#define APART __attribute__((noipa))

typedef struct Node Node;
struct Node {
    long (*enter)(const Node *node, long rows);
    long (*work)(const Node *node, long rows);
    const Node *child;
};

APART static long dispatch(const Node *node, long rows)
{
    return node->work(node, rows);
}

APART static long run_child(const Node *node, long rows)
{
    return node->child->enter(node->child, rows) + 1;
}

APART static long sort(const Node *node, long rows)
{
    volatile long pairs = node->child != NULL;
    while (pairs < rows * rows)
        pairs++;
    return pairs;
}

APART static long query(const Node *node, long rows)
{
    return node->enter(node, rows) + 1;
}

int main(void)
{
    const Node leaf = { dispatch, sort, NULL }, root = { dispatch, run_child, &leaf };
    long sum = 0;
    for (long round = 0; round < 300; round++)
        sum += query(&root, 50 + round * 37 % 300);
    printf("%ld\n", sum);
    return 0;
}
