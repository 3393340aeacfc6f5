// Passes null, wild, unmapped and unterminated pointers that it never follows, also from a thread with every signal blocked.
// build: gcc -O2 -g {src} -o {out} -lpthread
// calls: tag_of_text=14 tag_of_list=14 sum_prefix=2
// timed: tag_of_text:len(text) tag_of_list:list.length
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define KEEP __attribute__((noipa))
enum { PAGE = 4096 };

struct list {
    long length;
    const char *name;
    struct list *next;
};

KEEP int tag_of_text(const char *text)
{
    return (uintptr_t)text % PAGE / 8 + 1;
}
KEEP int tag_of_list(const struct list *list)
{
    return (uintptr_t)list % PAGE / 8 + 2;
}

KEEP int sum_prefix(const char *text, int length)
{
    int sum = 0;
    for (int i = 0; i < length; i++)
        sum += text[i];
    return sum;
}

static void *pass_pointers(void *total)
{
    char *area = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct list broken = { 1L << 40, (const char *)8, (struct list *)0xdead0000 };
    memset(area, 'x', PAGE);
    memcpy(area, &broken, sizeof broken);
    mprotect(area + PAGE, PAGE, PROT_NONE);
    munmap(area + 2 * PAGE, PAGE);
    void *pointers[] = {
        NULL, (void *)16, (void *)0x8badf00d00000000, area, area + PAGE - 8, area + PAGE, area + 2 * PAGE,
    };
    for (int i = 0; i < 7; i++)
        *(int *)total += tag_of_text(pointers[i]) + tag_of_list(pointers[i]);
    *(int *)total += sum_prefix(area + PAGE - 8, 8);
    return NULL;
}

int main(void)
{
    int plain = 0, blocked = 0;
    sigset_t all;
    pthread_t thread;
    pass_pointers(&plain);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    if (pthread_create(&thread, NULL, pass_pointers, &blocked))
        return 2;
    pthread_join(thread, NULL);
    printf("plain %d blocked %d\n", plain, blocked);
    return !(plain == 2007 && blocked == 2007);
}
