/* Regions of known cost, in C that is also C++. The first argument picks a scene. */
#include <errno.h>
#include <perflaw.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 400, REQUESTS = 20, REQUEST_US = 2000 };

static void *volatile sink;
static unsigned long state = 1;

static int draw(int limit)
{
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return 1 + (int)(state >> 33) % limit;
}

APART static void allocate(long bytes)
{
    sink = malloc(bytes);
    free(sink);
}

APART static void spin(long steps)
{
    unsigned long value = state;
    while (steps--)
        __asm__ volatile("imul %0, %0" : "+r"(value));
}

static void laws(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        long n = 20 + draw(200), is_square = draw(2) == 1;
        perflaw_region region = perflaw_begin("loop body");
        perflaw_label(region, "shape", is_square ? "square" : "line");
        allocate(is_square ? n * n : 24 * n);
        perflaw_number(region, "n", n);
        perflaw_end(region);

        region = perflaw_begin("pairs");
        perflaw_number(region, "n", n);
        spin(n * n);
        perflaw_end(region);
    }
}

static int computed_count;

static double costly(int value)
{
    computed_count++;
    perflaw_region nested = perflaw_begin("nested");
    PERFLAW_COMPUTED(nested, "value", (allocate(1 << 20), value));
    allocate(1 << 10);
    perflaw_end(nested);
    allocate(1 << 20);
    return value;
}

static void computed(void)
{
    for (int round = 1; round <= ROUNDS; round++) {
        perflaw_region outer = perflaw_begin("outer"), inner = perflaw_begin("inner");
        PERFLAW_COMPUTED(inner, "round", costly(round));
        allocate(round);
        perflaw_end(inner);
        perflaw_end(outer);
    }
    printf("computed %d\n", computed_count);
}

APART static void descend(int depth)
{
    perflaw_region call = PERFLAW_THIS_CALL();
    if (depth)
        descend(depth - 1);
    perflaw_number(call, "twice", -1);
    perflaw_label(call, "parity", depth % 2 ? "odd" : "even");
    allocate(depth + 1);
    perflaw_number(call, "twice", 2 * depth);
}

static void attached(void)
{
    for (int round = 0; round < ROUNDS; round++)
        descend(draw(9));
}

static void *serve(void *requests)
{
    for (int i = 0; i < REQUESTS; i++) {
        usleep(REQUEST_US);
        perflaw_number(((perflaw_region *)requests)[i], "place", i + 1);
        perflaw_end(((perflaw_region *)requests)[i]);
    }
    return NULL;
}

static void threads(void)
{
    perflaw_region requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++)
        requests[i] = i % 2 ? perflaw_begin("request") : perflaw_begin_async("request");
    pthread_t server;
    pthread_create(&server, NULL, serve, requests);
    pthread_join(server, NULL);
}

static void on_alarm(int number)
{
    perflaw_region region = perflaw_begin("alarm");
    perflaw_number(region, "number", number);
    perflaw_end(region);
}

static void signals(void)
{
    struct itimerval often = { { 0, 100 }, { 0, 100 } };
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = on_alarm;
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int round = 0; round < 1000 * ROUNDS; round++) {
        perflaw_region region = perflaw_begin("busy");
        perflaw_number(region, "one", 1);
        perflaw_end(region);
    }
}

static void forks(void)
{
    perflaw_region both = perflaw_begin("both");
    pid_t child = fork();
    perflaw_end(perflaw_begin("each"));
    perflaw_end(both);
    if (!child)
        _exit(0);
    waitpid(child, NULL, 0);
}

static void misuse(void)
{
    static jmp_buf escape;
    perflaw_region outer = perflaw_begin("outer");
    if (!setjmp(escape)) {
        perflaw_begin("abandoned");
        longjmp(escape, 1);
    }
    perflaw_end(outer);
    perflaw_end(outer);
    perflaw_number(outer, "late", 1);
    perflaw_cancel(perflaw_begin("cancelled"));
    perflaw_end(perflaw_begin(NULL));

    char name[1000] = "";
    memset(name, 'x', sizeof name - 1);
    perflaw_end(perflaw_begin(name));
    errno = EDOM;
    perflaw_region odd = perflaw_begin("odd\n\xff");
    perflaw_number(odd, "time", 1);
    perflaw_number(odd, "infinite", __builtin_inf());
    perflaw_number(odd, NULL, 1);
    perflaw_label(odd, "nothing", NULL);
    for (int i = 0; i < 100; i++) {
        snprintf(name, sizeof name, "f%d", i);
        perflaw_number(odd, name, i);
    }
    perflaw_end(odd);
    printf("errno %s\n", errno == EDOM ? "kept" : "changed");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = { { "laws", laws },       { "computed", computed }, { "attached", attached },
                   { "threads", threads }, { "signals", signals },   { "forks", forks },
                   { "misuse", misuse } };
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    puts("done");
    return 0;
}
