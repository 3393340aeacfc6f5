/* The simulator as a Valgrind tool: its options, and what it does as processes and threads come and go. */
#include "guest/agent/runs.h"
#include "guest/simulator/accesses.h"
#include "guest/simulator/contexts.h"
#include "guest/simulator/guest_reads.h"
#include "guest/simulator/instrument.h"
#include "guest/simulator/measured_calls.h"

#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>

enum { PUBLISHING_INSTRUCTIONS = 100 << 20, TRANSLATION_BYTES = 400, MOST_FIRST_SEGMENTS = 64 };

/* The core does this itself after munmap, but offers it to tools only for requests from the program. */
void VG_(discard_translations)(Addr start, ULong size, const HChar *who);

static const char *session_name = "";
static bool is_recording;
static int exit_status = -1;
static uint64_t publish_at;

static Bool take_option(const HChar *option)
{
    if (pl_after(option, PL_SESSION_OPTION))
        session_name = pl_after(option, PL_SESSION_OPTION);
    else if (VG_(strcmp)(option, PL_NO_SIZES_OPTION) == 0)
        pl_measures_sizes = false;
    else
        return False;
    return True;
}

static void print_usage(void)
{
    VG_(printf)("    This tool is started by `perflaw record --simulate`.\n");
}

/* The program lies below its loader, and the recorder must hear of it first. */
static void begin_run(ThreadId thread)
{
    Addr starts[MOST_FIRST_SEGMENTS];
    const char *program = NULL;
    int count = VG_(am_get_segment_starts)(SkFileC, starts, MOST_FIRST_SEGMENTS);
    for (int i = 0; i < count && !program; i++)
        program = VG_(am_find_nsegment)(starts[i])->hasX ? pl_code_map_learn(starts[i]) : NULL;
    pl_run_begin(program ? program : "", (char *const *)VG_(get_SP)(thread) + 1);
    pl_accesses_init();
}

static void start_thread(ThreadId thread)
{
    if (!pl_guest_threads++)
        begin_run(thread);
    pl_measured_calls_start_thread(thread);
}

static void end_thread(ThreadId thread)
{
    (void)thread;
    pl_guest_threads -= pl_guest_threads > 1;
}

static void start_running(ThreadId thread, ULong blocks)
{
    (void)blocks;
    pl_contexts_resume(thread);
}

static void stop_running(ThreadId thread, ULong blocks)
{
    (void)blocks;
    pl_contexts_suspend(thread);
    if (pl_contexts_instructions() >= publish_at) {
        pl_contexts_publish();
        publish_at = pl_contexts_instructions() + PUBLISHING_INSTRUCTIONS;
    }
}

/* A fault moves the stack pointer to its handler before the code is said to have stopped. */
static void before_signal(ThreadId thread, Int signal, Bool on_own_stack)
{
    (void)signal, (void)on_own_stack;
    pl_contexts_suspend(thread);
}

static void before_fork(ThreadId thread)
{
    (void)thread;
    pl_contexts_publish();
}

static void in_forked_child(ThreadId thread)
{
    pl_guest_threads = 1;
    publish_at = PUBLISHING_INSTRUCTIONS;
    pl_contexts_restart();
    pl_measured_calls_start_thread(thread);
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
    (void)thread, (void)count;
    if (number == SYS_exit_group)
        exit_status = (uint8_t)arguments[0];
}

/* Valgrind runs faster if only the stack pointer need be right when an access faults. A program that handles
 * faults may look at any register, or go on from there. */
static void keep_registers_exact(int signal, Addr action)
{
    if ((signal != VKI_SIGSEGV && signal != VKI_SIGBUS) ||
        VG_(clo_px_file_backed) != VexRegUpdSpAtMemAccess || !action ||
        pl_guest_load(action, sizeof(Addr)) <= (Addr)VKI_SIG_IGN)
        return;
    VG_(clo_px_file_backed) = VexRegUpdAllregsAtMemAccess;
    VG_(discard_translations)(PL_PAGE, 1ULL << PL_ADDRESS_BITS, "perflaw");
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count, SysRes result)
{
    (void)count;
    pl_guest_memory_changed();
    if (number == SYS_rt_sigaction)
        keep_registers_exact((int)arguments[0], arguments[1]);
    if (number == SYS_setrlimit || number == SYS_prlimit64)
        pl_accesses_heed_limit();
    if (number == SYS_execve || number == SYS_execveat)
        pl_run_go_on();
    if (!sr_isError(result) && (number == SYS_read || number == SYS_pread64 || number == SYS_readv ||
                                number == SYS_preadv || number == SYS_recvfrom || number == SYS_recvmsg))
        pl_measured_calls_add_bytes_read(thread, sr_Res(result));
}

static void after_kernel_write(CorePart part, ThreadId thread, Addr start, SizeT size)
{
    (void)thread;
    if (part == Vg_CoreSysCall)
        pl_accesses_refill(start, size);
}

static void after_unmapping(Addr start, SizeT size)
{
    pl_code_map_forget(start, size);
    pl_accesses_forget(start, size);
}

static void after_mapping(Addr start, SizeT size, Bool reads, Bool writes, Bool executes, ULong debug_info)
{
    (void)reads, (void)writes, (void)executes, (void)debug_info;
    after_unmapping(start, size);
}

/* With no recording to join, the program only runs. */
static void start(void)
{
    /* Chasing merges blocks, and then counts instructions that a branch has skipped. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_level = 1; /* The next one costs more than it gains. */
    if (!(is_recording = pl_session_join(session_name)))
        return;
    pl_models_cache = pl_settings.meters & PL_METRIC_BIT(PL_METRIC_CACHE_MISSES);
    VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
    pl_contexts_init();
    VG_(track_pre_thread_first_insn)(start_thread);
    VG_(track_pre_thread_ll_exit)(end_thread);
    VG_(track_start_client_code)(start_running);
    VG_(track_stop_client_code)(stop_running);
    VG_(track_pre_deliver_signal)(before_signal);
    VG_(track_post_mem_write)(after_kernel_write);
    VG_(track_new_mem_mmap)(after_mapping);
    VG_(track_die_mem_munmap)(after_unmapping);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(atfork)(before_fork, NULL, in_forked_child);
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    return is_recording ? pl_instrument(block, closure->readdr) : block;
}

static void finish(Int unused)
{
    (void)unused;
    if (!is_recording)
        return;
    pl_contexts_finish();
    if (exit_status >= 0)
        pl_run_end(exit_status);
}

static void describe(void)
{
    VG_(details_name)("perflaw");
    VG_(details_version)(PERFLAW_VERSION);
    VG_(details_description)("exact costs and measured sizes");
    VG_(details_copyright_author)("Copyright the perflaw developers, under the GNU GPL.");
    VG_(details_bug_reports_to)("the perflaw developers");
    VG_(details_avg_translation_sizeB)(TRANSLATION_BYTES);
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(take_option, print_usage, print_usage);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
