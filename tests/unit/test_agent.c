/* The agent's choices of calls, on a clock that the tests move. */
#include "guest/agent/rate_control.h"
#include "guest/agent/ring.h"

#include <glib.h>
#include <signal.h>
#include <sys/time.h>

static PlThread *start(uint32_t every)
{
    static PlThread thread;
    g_aligned_free(thread.slab);
    g_aligned_free(pl_session);
    thread = (PlThread){ .slab = g_aligned_alloc0(1, sizeof(PlSlab), _Alignof(PlSlab)) };
    pl_session = g_aligned_alloc0(1, sizeof(PlSession), _Alignof(PlSession));
    pl_settings.every = every;
    return &thread;
}

static void test_a_flood_that_nobody_drains_keeps_its_weights(void)
{
    enum { CALLS = 1000000, SLOW_EVERY = 997, FAST_TICKS = 20, SLOW_TICKS = 20000 };
    PlThread *thread = start(1);
    PlSlab *slab = thread->slab;
    guint64 fast = 0, slow = 0;
    for (guint64 i = 1; i <= CALLS; i++) {
        PlRingCall call = { .words = PL_WORDS(PlRingCall),
                            .weight = 1,
                            .start = i * FAST_TICKS,
                            .ticks = i % SLOW_EVERY ? FAST_TICKS : SLOW_TICKS };
        guint64 head = slab->head;
        pl_ring_write(thread, &call);
        slab->arcs[0].measured++;
        if (slab->head != head)
            *(call.ticks == SLOW_TICKS ? &slow : &fast) += call.weight;
    }
    g_assert_cmpuint(pl_session->losses[PL_LOSS_RING_FULL], ==, 0);
    g_assert_cmpuint(slab->thinned, >, CALLS / 2);
    g_assert_cmpuint(slow, ==, CALLS / SLOW_EVERY);
    g_assert_cmpfloat_with_epsilon(fast + slow, CALLS, CALLS / 1000.0);
}

/* The share of its own processor time that one of @threads_per_cpu threads on a processor spends on
 * measuring. */
static double share_spent(uint32_t threads_per_cpu, uint64_t backlog)
{
    enum { CALLS = 2000000, CALL_TICKS = 1000, MEASURING_TICKS = 1000 };
    PlThread *thread = start(0);
    PlCounter *counter = &thread->slab->counters[0];
    PlArc *arc = &thread->slab->arcs[0];
    *arc = (PlArc){ .site = PL_FIRST_SITE, .weight = 1 };
    pl_session->threads_per_cpu = threads_per_cpu;
    thread->slab->head = thread->slab->tail + backlog;
    for (guint64 i = 0; i < CALLS; i++) {
        guint64 now = (i * CALL_TICKS + thread->own_ticks) * threads_per_cpu;
        counter->tally += PL_TALLY_STEP;
        if (PL_TALLY_COUNTDOWN(counter->tally) >= 0 || !pl_rate_choose(thread, counter, arc, now))
            continue;
        thread->own_ticks += MEASURING_TICKS;
        thread->measured++;
        pl_rate_charge(thread, arc, now, MEASURING_TICKS, 0);
    }
    return (double)thread->own_ticks / CALLS / CALL_TICKS;
}

static void test_threads_share_their_processors_budget(void)
{
    g_assert_cmpfloat_with_epsilon(share_spent(1, 0), 0.008, 0.004);
    g_assert_cmpfloat_with_epsilon(share_spent(50, 0), 0.008, 0.004);
}

static void test_a_thread_measures_less_while_the_recorder_is_behind(void)
{
    g_assert_cmpfloat(share_spent(1, PL_RING_WORDS / 4), <, share_spent(1, 0) / 3);
}

static void test_no_value_in_an_arc_makes_the_rate_divide_by_zero(void)
{
    static const uint64_t odd[] = { 0, 1, INT64_MAX, UINT64_MAX - 1, UINT64_MAX };
    enum { ODD = G_N_ELEMENTS(odd) };
    PlThread *thread = start(0);
    PlCounter *counter = &thread->slab->counters[0];
    for (guint i = 0; i < ODD * ODD * ODD * ODD; i++) {
        PlArc arc = { .site = PL_FIRST_SITE,
                      .weight = 1,
                      .mean_ticks = odd[i % ODD],
                      .rate_set_at = odd[i / ODD % ODD],
                      .rate_set_calls = odd[i / ODD / ODD % ODD] };
        counter->tally = PL_TALLY_STEP;
        g_assert_cmpuint(pl_rate_choose(thread, counter, &arc, odd[i / ODD / ODD / ODD]), ==, 1);
    }
}

static void on_alarm(G_GNUC_UNUSED int number)
{
}

static void test_signals_do_not_shorten_a_wait(void)
{
    enum { WAIT_MS = 50 };
    const struct timeval often = { .tv_usec = 500 };
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){ often, often }, NULL);
    gint64 began = g_get_monotonic_time();
    pl_sleep(WAIT_MS);
    g_assert_cmpint(g_get_monotonic_time() - began, >=, WAIT_MS * G_TIME_SPAN_MILLISECOND);
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/agent/flood", test_a_flood_that_nobody_drains_keeps_its_weights);
    g_test_add_func("/agent/backlog", test_a_thread_measures_less_while_the_recorder_is_behind);
    g_test_add_func("/agent/crowd", test_threads_share_their_processors_budget);
    g_test_add_func("/agent/odd-values", test_no_value_in_an_arc_makes_the_rate_divide_by_zero);
    g_test_add_func("/agent/wait", test_signals_do_not_shorten_a_wait);
    return g_test_run();
}
