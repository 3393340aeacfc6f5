#include "capture/record/signals.h"

#include <unistd.h>

/* `timeout` signals its child and then the group, and a service manager one process after another. */
enum { GRACE_US = 50000 };
enum { FROM_TERMINAL = 1, FROM_PROCESS = 2 };

static const int taken[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, SIGXFSZ, SIGPIPE };
static struct sigaction inherited[G_N_ELEMENTS(taken)];
static guint arrivals[NSIG];

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number != SIGCHLD && number != SIGXFSZ && number != SIGPIPE)
        g_atomic_int_or(&arrivals[number], info->si_code == SI_KERNEL ? FROM_TERMINAL : FROM_PROCESS);
}

void pl_signals_take(void)
{
    struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++) {
        sigaction(taken[i], NULL, &inherited[i]);
        if (inherited[i].sa_handler != SIG_IGN || taken[i] != SIGHUP)
            sigaction(taken[i], &action, NULL);
    }
}

void pl_signals_return(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        sigaction(taken[i], &inherited[i], NULL);
}

static void relay_one(PlRelay *relay, int number, pid_t command, gint64 now)
{
    gboolean interrupts = number != SIGUSR1 && number != SIGUSR2;
    if (!relay->due[number] && g_atomic_int_get(&arrivals[number])) {
        relay->due[number] = now + GRACE_US;
        relay->interruptions += interrupts;
    }
    if (!relay->due[number] || now < relay->due[number])
        return;
    relay->due[number] = 0;
    gboolean was_sent = g_atomic_int_and(&arrivals[number], 0) & FROM_PROCESS;
    gboolean group_got_it = relay->sentinel.pid ? pl_sentinel_got(&relay->sentinel, number) : !was_sent;
    if (command && (!group_got_it || (was_sent && getpgid(command) != getpgrp())))
        kill(command, number);
    relay->sent_interruptions += was_sent && interrupts;
}

void pl_signals_relay(PlRelay *relay, pid_t command)
{
    gint64 now = g_get_monotonic_time();
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        relay_one(relay, taken[i], command, now);
}

gboolean pl_signals_interrupt(PlRelay *relay)
{
    pl_signals_relay(relay, 0);
    return relay->interruptions > 0;
}
