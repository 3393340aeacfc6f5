// Replaces malloc with its own locked allocator, uses it before main, and makes calls while holding the allocator's lock.
// build: gcc -O2 -g -fcf-protection=full -fno-builtin {src} -o {out} -lpthread
// calls: fill_at_startup=1 push_item=1100 heap_is_sane=4 malloc=? carve=?
// timed: push_item
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static _Alignas(16) char heap[256 << 20];
static size_t used;
static pthread_mutex_t heap_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static void lock(void)
{
    if (pthread_mutex_lock(&heap_lock))
        _exit(3); /* the allocator was re-entered */
}

/* Blocks are never reused, so they start out zeroed; the size is kept just below each one. */
KEEP void *carve(size_t size)
{
    if (size > sizeof heap || size + 32 > sizeof heap - used)
        return NULL;
    size_t *block = (size_t *)(heap + used + 16);
    used += (size + 31) & ~15UL;
    block[-1] = size;
    return block;
}

KEEP void *malloc(size_t size)
{
    lock();
    void *block = carve(size);
    pthread_mutex_unlock(&heap_lock);
    return block;
}

void free(void *block)
{
    (void)block;
}
void *calloc(size_t count, size_t size)
{
    return size && count > -1UL / size ? NULL : malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    if (block && old)
        memcpy(block, old, ((size_t *)old)[-1] < size ? ((size_t *)old)[-1] : size);
    return block;
}

static struct item {
    struct item *next;
    long value;
} * items;

KEEP void push_item(long value)
{
    struct item *item = malloc(sizeof *item);
    *item = (struct item){ items, value };
    items = item;
}

KEEP __attribute__((constructor)) void fill_at_startup(void)
{
    for (long i = 0; i < 100; i++)
        push_item(i);
}

KEEP int heap_is_sane(size_t bytes)
{
    return bytes % 16 == 0 && bytes <= sizeof heap;
}

static void *audit(void *sane)
{
    lock();
    *(int *)sane += heap_is_sane(used);
    pthread_mutex_unlock(&heap_lock);
    return NULL;
}

int main(void)
{
    long sum = 0;
    int sane = 0;
    for (long i = 0; i < 1000; i++) {
        pthread_t thread;
        push_item(i);
        if (i % 250 == 0 && pthread_create(&thread, NULL, audit, &sane) == 0)
            pthread_join(thread, NULL);
    }
    for (struct item *item = items; item; item = item->next)
        sum += item->value;
    printf("sum %ld audits passed %d\n", sum, sane);
    return !(sum == 504450 && sane == 4);
}
