/* SPDX-License-Identifier: MIT
 * Prints what one step of a workload costs, in nanoseconds: the least over many short batches, so that other
 * work on the machine does not count. `perflaw doctor` runs it alone and recorded, and takes the difference.
 */
#include <math.h>
#include <perflaw.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 200, STEPS = 1000 };
/* A gap in the clock's readings of this length is an interrupt; a longer one is another process's turn. */
enum { LEAST_GAP_NS = 1500, MOST_GAP_NS = 100000, WATCHED_NS = 100000000 };

void __sanitizer_cov_trace_pc(void);
void trial_function(long size);

__attribute__((noinline)) void trial_function(long size)
{
    __asm__ volatile("" : : "r"(size));
}

static void run_nothing(void)
{
    for (long step = 0; step < STEPS; step++)
        __asm__ volatile("" : : "r"(step));
}

static void run_calls(void)
{
    for (long step = 0; step < STEPS; step++)
        trial_function(step);
}

static void run_regions(void)
{
    for (long step = 0; step < STEPS; step++) {
        perflaw_region region = perflaw_begin("region");
        perflaw_number(region, "size", step);
        perflaw_end(region);
    }
}

static void run_blocks(void)
{
    for (long step = 0; step < STEPS; step++)
        __sanitizer_cov_trace_pc();
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static double least_step_ns(void (*run)(void))
{
    double least = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now_ns();
        run();
        double spent = now_ns() - start;
        least = spent < least ? spent : least;
    }
    return least / STEPS;
}

static double interrupted_percent(void)
{
    double own = 0, lost = 0;
    for (double before = now_ns(); own < WATCHED_NS;) {
        double gap = now_ns() - before;
        before += gap;
        own += gap < MOST_GAP_NS ? gap : 0;
        lost += gap >= LEAST_GAP_NS && gap < MOST_GAP_NS ? gap : 0;
    }
    return 100 * lost / own;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = { { "nothing", run_nothing },
                      { "calls", run_calls },
                      { "regions", run_regions },
                      { "blocks", run_blocks },
                      { "interrupts", NULL } };
    for (size_t i = 0; argc == 2 && i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[1], workloads[i].name) == 0)
            return printf("%f\n",
                          workloads[i].run ? least_step_ns(workloads[i].run) : interrupted_percent()) < 0;
    fputs("This program is run by `perflaw doctor`.\n", stderr);
    return 2;
}
