/* The counters of a hybrid processor, with the kernel's pages made up and rdpmc answered by a handler. */
#include "capture/record/counters.h"
#include "guest/agent/hardware.h"
#include "guest/wire/reads.h"

#include <glib.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <ucontext.h>

enum { NO_SUCH_COUNTER = 1000, RDPMC_BYTES = 2, RUNNING = 7 };

static struct perf_event_mmap_page fast, frugal;
static const PlHardware hardware = { .pages = { { &fast, &frugal } } };
static volatile sig_atomic_t reads, moves_at_read;

static void answer_rdpmc(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RAX] = RUNNING;
    registers[REG_RDX] = 0;
    registers[REG_RIP] += RDPMC_BYTES;
    if (++reads != moves_at_read)
        return;
    frugal.index = fast.index;
    fast = (struct perf_event_mmap_page){ .lock = 2, .offset = 5000, .cap_user_rdpmc = 1 };
}

static uint64_t read_after(uint32_t fast_index, uint32_t frugal_index, bool may_read)
{
    fast = frugal = (struct perf_event_mmap_page){ .pmc_width = 48, .cap_user_rdpmc = may_read };
    fast.offset = 1000;
    fast.index = fast_index;
    frugal.offset = 200;
    frugal.index = frugal_index;
    reads = 0;
    return pl_hardware_read(&hardware, PL_METRIC_INSTRUCTIONS);
}

static void test_the_count_is_the_sum_over_the_kinds_of_core(void)
{
    g_assert_cmpuint(read_after(NO_SUCH_COUNTER, 0, true), ==, 1200 + RUNNING);
    g_assert_cmpuint(read_after(0, NO_SUCH_COUNTER, true), ==, 1200 + RUNNING);
    g_assert_cmpuint(read_after(0, 0, true), ==, PL_MISSING);
    moves_at_read = 1;
    g_assert_cmpuint(read_after(NO_SUCH_COUNTER, 0, true), ==, 5200 + RUNNING);
    moves_at_read = 0;
}

static void test_rdpmc_is_not_run_where_it_is_forbidden(void)
{
    g_assert_cmpuint(read_after(NO_SUCH_COUNTER, 0, false), ==, PL_MISSING);
    g_assert_cmpint(reads, ==, 0);
}

static void test_only_the_cores_pmus_are_listed(void)
{
    uint32_t types[PL_MAX_CORE_KINDS] = { 0 };
    pl_counters_list_pmus(PL_TEST_DATA "/hybrid-pmus", types);
    g_assert_cmpuint(MIN(types[0], types[1]), ==, 4);
    g_assert_cmpuint(MAX(types[0], types[1]), ==, 10);
    g_assert_cmpuint(types[2], ==, 0);
}

int main(int argc, char **argv)
{
    static PlSession session;
    session.pmu_types[0] = 4;
    session.pmu_types[1] = 10;
    pl_session = &session;
    g_test_init(&argc, &argv, NULL);
    sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = answer_rdpmc, .sa_flags = SA_SIGINFO }, NULL);
    g_test_add_func("/counters/sum", test_the_count_is_the_sum_over_the_kinds_of_core);
    g_test_add_func("/counters/forbidden", test_rdpmc_is_not_run_where_it_is_forbidden);
    g_test_add_func("/counters/pmus", test_only_the_cores_pmus_are_listed);
    return g_test_run();
}
