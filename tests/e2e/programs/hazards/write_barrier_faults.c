// Protects its heap like a garbage collector and counts, in its own SIGSEGV handler, the pages it really touches.
// build: gcc -O2 -g {src} -o {out}
// calls: protect_heap=10 remember=160 store=80 on_fault=80
// timed: store:amount remember
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
enum { PAGE = 4096, PAGES = 16 };

struct cell {
    long value, length;
    struct cell *next;
};

static char *heap;
static struct cell *remembered[PAGES];
static const char *labels[PAGES];
static volatile sig_atomic_t faults, odd_page_faults;

KEEP void on_fault(int number, siginfo_t *info, void *context)
{
    unsigned long page = ((unsigned long)info->si_addr - (unsigned long)heap) / PAGE;
    (void)context;
    if (number != SIGSEGV || page >= PAGES)
        _exit(3);
    faults++;
    odd_page_faults += page % 2;
    mprotect(heap + page * PAGE, PAGE, PROT_READ | PROT_WRITE);
}

KEEP int protect_heap(long pages)
{
    return mprotect(heap, pages * PAGE, PROT_NONE) == 0;
}

KEEP void remember(int slot, struct cell *cell, const char *label)
{
    remembered[slot % PAGES] = cell;
    labels[slot % PAGES] = label;
}

KEEP long store(struct cell *cell, long amount)
{
    return cell->value += amount;
}

int main(void)
{
    long sum = 0;
    heap = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO }, NULL);
    for (int cycle = 0; cycle < 10; cycle++) {
        if (!protect_heap(PAGES))
            return 2;
        for (int page = 0; page < PAGES; page++)
            remember(page, (struct cell *)(heap + page * PAGE), heap + page * PAGE + 64);
        for (int page = 0; page < PAGES; page += 2)
            sum += store(remembered[page], labels[page] - (char *)remembered[page]);
    }
    printf("sum %ld faults %d on untouched pages %d\n", sum, faults, odd_page_faults);
    return !(sum == 28160 && faults == 80 && odd_page_faults == 0);
}
