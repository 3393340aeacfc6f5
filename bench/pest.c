/* Preloaded, it interrupts its program at random moments with a signal whose handler makes calls to probe.
 * Run as a program, it takes the processor from its neighbours at random moments. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_GAP_NS = 20000, GAP_RANGE_NS = 200000, TURNS = 3 };

static unsigned seed;
static volatile long sink;

static struct timespec random_gap(void)
{
    return (struct timespec){ .tv_nsec = LEAST_GAP_NS + rand_r(&seed) % GAP_RANGE_NS };
}

#ifdef NEIGHBOUR
int main(void)
{
    for (pid_t parent = getppid(); getppid() == parent;) {
        struct timespec gap = random_gap();
        nanosleep(&gap, NULL);
        for (long turn = 0; turn < gap.tv_nsec / TURNS; turn++)
            sink += turn;
    }
    return 0;
}
#else
static timer_t timer;

__attribute__((noipa)) static void pest_step(const volatile long *total, long n)
{
    sink = *total * TURNS + n;
}

static void on_timer(int number)
{
    int cause = errno;
    for (long turn = 0; turn < TURNS; turn++)
        pest_step(&sink, turn + number);
    timer_settime(timer, 0, &(struct itimerspec){ .it_value = random_gap() }, NULL);
    errno = cause;
}

__attribute__((constructor)) static void start(void)
{
    seed = getpid();
    sigaction(SIGRTMAX, &(struct sigaction){ .sa_handler = on_timer, .sa_flags = SA_RESTART | SA_ONSTACK },
              NULL);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){ .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX },
                 &timer);
    on_timer(0);
}
#endif
