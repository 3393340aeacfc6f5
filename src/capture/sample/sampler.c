#include "capture/sample/sampler.h"

#include "capture/attach/process.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    DRAIN_US = 50000,
    BURST_US = 16000,
    MOST_HALVINGS = 6,
    /* Past this many frames in distinct stacks, a new stack keeps only its innermost. */
    MOST_KEPT_FRAMES = 1 << 21,
};

struct PlSampler {
    PlEvents *events;
    GThread *thread;
    pid_t own_pid, followed_pid;
    int bell; /* an eventfd, which cuts the thread's wait short */
    gint must_end, must_restart;
    PlExecutions *executions;
    PlProbeMap *probes;
    GHashTable *files;
    GHashTable *spaces; /* by process id */
    GHashTable *counts; /* by GBytes of PlSampledStack */
    guint64 kept_frames, taken, lost;
    gboolean has_passed_over; /* a sample, since the last run began */
    GMutex lock;              /* for the next two */
    GArray *hits;
    guint64 hit_weight;
    const PlContexts *own_samples;
    const uint8_t *own_sampler_has_failed;
    const char *own_sampler; /* see pl_sampler_pass_over() */
    guint samples_per_halving;
    guint weight, most_weight; /* what a sample counts for; the first is 0 between bursts */
};

static GHashTable *counts_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

PlSampler *pl_sampler_new(PlSession *session, guint samples_per_halving, GError **error)
{
    PlEvents *events = pl_events_open(error);
    if (!events)
        return NULL;
    PlSampler *sampler = g_new0(PlSampler, 1);
    sampler->events = events;
    g_mutex_init(&sampler->lock);
    sampler->own_pid = getpid();
    sampler->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    sampler->executions = pl_executions_new();
    sampler->probes = pl_probe_map_new(session);
    session->wants_code_log = TRUE;
    sampler->own_samples = &session->contexts;
    sampler->samples_per_halving = samples_per_halving;
    sampler->weight = sampler->most_weight = 1;
    sampler->files = pl_code_files_new();
    sampler->spaces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pl_address_space_free);
    sampler->counts = counts_new();
    return sampler;
}

static void note_hits(PlSampler *sampler, const PlCodeAddress *frames, guint depth)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    GArray *hits = sampler->hits;
    if (!hits || (!frames->file && frames->address == PL_PSEUDO_PROBES))
        return;
    sampler->hit_weight += sampler->weight;
    for (guint i = 0, first = hits->len; i < depth; i++) {
        guint known = first;
        while (known < hits->len && g_array_index(hits, PlFileHit, known).frame.file != frames[i].file)
            known++;
        if (known == hits->len && frames[i].file && frames[i].file->path)
            g_array_append_vals(hits, &(PlFileHit){ frames[i], sampler->weight }, 1);
    }
}

GArray *pl_sampler_take_hits(PlSampler *sampler, guint64 *samples)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    GArray *hits = sampler->hits;
    sampler->hits = g_array_new(FALSE, FALSE, sizeof(PlFileHit));
    *samples = sampler->hit_weight;
    return hits ? hits : g_array_new(FALSE, FALSE, sizeof(PlFileHit));
}

static void count_sample(PlSampler *sampler, PlAddressSpace *space, const PlSample *sample)
{
    PlSampledStack sampled = { .execution = space->execution };
    guint depth = pl_unwind(space, sampler->probes, sample, sampled.frames);
    note_hits(sampler, sampled.frames, depth);
    GBytes *stack = g_bytes_new(&sampled, PL_SAMPLED_STACK_SIZE(depth));
    if (!g_hash_table_contains(sampler->counts, stack) &&
        (sampler->kept_frames += depth) > MOST_KEPT_FRAMES) {
        g_bytes_unref(stack);
        sampled.frames[1] = (PlCodeAddress){ NULL, PL_PSEUDO_TRUNCATED };
        stack = g_bytes_new(&sampled, PL_SAMPLED_STACK_SIZE(2));
    }
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(sampler->counts, stack));
    g_hash_table_insert(sampler->counts, stack, GSIZE_TO_POINTER(count + sampler->weight));
    sampler->taken++;
    sampler->most_weight = MAX(sampler->most_weight, sampler->weight);
}

/* A process that is followed may be in a container. */
static void add_mapping(PlSampler *sampler, PlAddressSpace *space, PlMapping mapping)
{
    gboolean is_new =
        sampler->followed_pid && *mapping.path == '/' && !g_hash_table_contains(sampler->files, mapping.path);
    g_autofree char *source = is_new ? pl_process_resolve(sampler->followed_pid, mapping.path) : NULL;
    if (is_new)
        mapping.source = source ? source : "";
    pl_address_space_add(space, &mapping, sampler->files);
}

void pl_sampler_pass_over(PlSampler *sampler, const char *name, const uint8_t *has_failed)
{
    g_atomic_pointer_set(&sampler->own_sampler_has_failed, has_failed);
    g_atomic_pointer_set(&sampler->own_sampler, name);
}

static gboolean is_of_execution(gpointer stack, gpointer count, gpointer execution)
{
    (void)count;
    return ((const PlSampledStack *)g_bytes_get_data(stack, NULL))->execution == GPOINTER_TO_UINT(execution);
}

/* Its first sample of its own stands for all the time before. */
static void notice_own_sampler(PlSampler *sampler, PlAddressSpace *space, const char *path)
{
    const char *name = g_atomic_pointer_get(&sampler->own_sampler);
    if (!name || !g_str_has_suffix(path, name))
        return;
    space->samples_itself = TRUE;
    sampler->taken = 0;
    g_hash_table_foreach_remove(sampler->counts, is_of_execution, GUINT_TO_POINTER(space->execution));
}

/* An extension is loaded before it can refuse its interpreter. */
static gboolean samples_itself(const PlSampler *sampler, const PlAddressSpace *space)
{
    return space->samples_itself && (sampler->own_samples->count || !*sampler->own_sampler_has_failed);
}

static void take_event(const PlEvent *event, gpointer data)
{
    PlSampler *sampler = data;
    gpointer key = GUINT_TO_POINTER(event->pid);
    PlAddressSpace *space = g_hash_table_lookup(sampler->spaces, key);
    /* Starting the clock again starts it for this process too. */
    if (event->kind == PL_EVENT_SAMPLE && (!sampler->weight || event->pid == (guint32)sampler->own_pid))
        return;
    if (event->kind == PL_EVENT_EXEC) {
        g_hash_table_insert(sampler->spaces, key, pl_address_space_new(event->pid, NULL));
    } else if (event->kind == PL_EVENT_FORK && event->parent != event->pid) {
        const PlAddressSpace *parent = g_hash_table_lookup(sampler->spaces, GUINT_TO_POINTER(event->parent));
        g_hash_table_insert(sampler->spaces, key, pl_address_space_new(event->pid, parent));
    } else if (event->kind == PL_EVENT_LOST) {
        sampler->lost += event->lost;
    } else if (!space) {
        sampler->lost += event->kind == PL_EVENT_SAMPLE;
    } else if (event->kind == PL_EVENT_SAMPLE && samples_itself(sampler, space)) {
        sampler->has_passed_over = TRUE;
    } else if (event->kind == PL_EVENT_SAMPLE) {
        count_sample(sampler, space, &event->sample);
    } else if (event->kind == PL_EVENT_MAPPING) {
        if (!space->execution) /* The kernel maps the program first. */
            space->execution = pl_executions_add(sampler->executions, event->pid, event->mapping.path);
        add_mapping(sampler, space, event->mapping);
        notice_own_sampler(sampler, space, event->mapping.path);
    } else if (event->kind == PL_EVENT_FORK) {
        space->threads++;
    } else if (!--space->threads) {
        g_hash_table_remove(sampler->spaces, key);
    }
}

static void take_code_log(gpointer data)
{
    PlSampler *sampler = data;
    pl_probe_map_update(sampler->probes, sampler->spaces);
}

static void drain(PlSampler *sampler)
{
    pl_events_drain(sampler->events, take_code_log, take_event, sampler);
}

/* Or until the bell rings. */
static void drain_until(PlSampler *sampler, gint64 deadline)
{
    eventfd_t rings;
    for (gint64 left; (left = deadline - g_get_monotonic_time()) > 0; drain(sampler)) {
        if (!pl_events_wait(sampler->events, sampler->bell, MIN(left, DRAIN_US))) {
            eventfd_read(sampler->bell, &rings);
            deadline = 0;
        }
    }
}

static guint weight_earned(const PlSampler *sampler)
{
    if (sampler->has_passed_over && !sampler->taken) /* Only what samples itself has run. */
        return 1u << MOST_HALVINGS;
    return 1u << (sampler->samples_per_halving
                      ? MIN(sampler->taken / sampler->samples_per_halving, MOST_HALVINGS)
                      : 0);
}

/* The pause follows the burst's real length, and is random so as not to keep step with the program. */
static void pause_after(PlSampler *sampler, gint64 burst_us, GRand *random)
{
    pl_events_run_clock(sampler->events, FALSE);
    drain(sampler);
    gint64 pause_us =
        (gint64)((double)burst_us * (sampler->weight - 1) * g_rand_double_range(random, 0.5, 1.5));
    sampler->weight = 0;
    drain_until(sampler, g_get_monotonic_time() + pause_us);
    pl_events_run_clock(sampler->events, !g_atomic_int_get(&sampler->must_end));
}

static gpointer keep_draining(gpointer data)
{
    PlSampler *sampler = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(sampler->own_pid);
    while (!g_atomic_int_get(&sampler->must_end)) {
        gint64 began = g_get_monotonic_time();
        if (g_atomic_int_and(&sampler->must_restart, 0))
            sampler->taken = sampler->has_passed_over = 0;
        sampler->weight = weight_earned(sampler);
        drain_until(sampler, began + (sampler->weight > 1 ? BURST_US : DRAIN_US));
        if (sampler->weight > 1 && !g_atomic_int_get(&sampler->must_end) &&
            !g_atomic_int_get(&sampler->must_restart))
            pause_after(sampler, g_get_monotonic_time() - began, random);
    }
    return NULL;
}

void pl_sampler_begin_run(PlSampler *sampler, guint32 pid, const char *path, guint32 id)
{
    pl_executions_add_run(sampler->executions, pid, path, id);
    g_atomic_int_set(&sampler->must_restart, TRUE);
    eventfd_write(sampler->bell, 1);
}

gboolean pl_sampler_follow(PlSampler *sampler, pid_t pid, const GArray *tids, const char *program,
                           GError **error)
{
    for (guint i = 0; i < tids->len; i++)
        if (!pl_events_follow(sampler->events, g_array_index(tids, pid_t, i), error))
            return FALSE;
    PlAddressSpace *space = pl_address_space_new(pid, NULL);
    space->threads = tids->len;
    space->execution = pl_executions_add(sampler->executions, pid, program);
    g_hash_table_insert(sampler->spaces, GINT_TO_POINTER(pid), space);
    sampler->followed_pid = pid;
    return TRUE;
}

void pl_sampler_add_mapping(PlSampler *sampler, const PlMapping *mapping)
{
    pl_address_space_add(g_hash_table_lookup(sampler->spaces, GINT_TO_POINTER(sampler->followed_pid)),
                         mapping, sampler->files);
}

/* Signals are for the thread that waits for the program. */
void pl_sampler_start(PlSampler *sampler)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    sampler->thread = g_thread_new("sampler", keep_draining, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void stop(PlSampler *sampler)
{
    g_atomic_int_set(&sampler->must_end, TRUE);
    eventfd_write(sampler->bell, 1);
    g_clear_pointer(&sampler->thread, g_thread_join);
}

void pl_sampler_stop(PlSampler *sampler)
{
    stop(sampler);
    pl_events_run_clock(sampler->events, FALSE);
    drain(sampler);
}

static PlStacks *stop_for_stacks(PlSampler *sampler)
{
    stop(sampler);
    drain(sampler);
    PlStacks *stacks = pl_stacks_new();
    stacks->period_ns = PL_SAMPLE_PERIOD_NS;
    stacks->stride = sampler->most_weight;
    stacks->lost = sampler->lost;
    return stacks;
}

PlStacks *pl_sampler_take(PlSampler *sampler, PlSymbolSource source)
{
    PlStacks *stacks = stop_for_stacks(sampler);
    g_autoptr(GHashTable) counts = sampler->counts;
    PlExecutions *executions = sampler->executions;
    sampler->counts = counts_new();
    sampler->executions = pl_executions_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, sampler->spaces);
    for (PlAddressSpace *space; g_hash_table_iter_next(&each, NULL, (gpointer *)&space);)
        space->execution = pl_executions_carry_over(sampler->executions, executions, space->execution);
    sampler->kept_frames = sampler->taken = sampler->lost = 0;
    sampler->most_weight = 1;
    sampler->must_end = FALSE;
    if (sampler->weight != 1)
        pl_events_run_clock(sampler->events, TRUE);
    pl_sampler_start(sampler);
    pl_symbolise(counts, executions, source, stacks);
    pl_executions_free(executions);
    return stacks;
}

PlStacks *pl_sampler_finish(PlSampler *sampler, PlSymbolSource source)
{
    PlStacks *stacks = stop_for_stacks(sampler);
    g_clear_pointer(&sampler->events, pl_events_free);
    pl_symbolise(sampler->counts, sampler->executions, source, stacks);
    return stacks;
}

void pl_sampler_free(PlSampler *sampler)
{
    if (!sampler)
        return;
    stop(sampler);
    pl_events_free(sampler->events);
    g_clear_pointer(&sampler->hits, g_array_unref);
    g_mutex_clear(&sampler->lock);
    close(sampler->bell);
    pl_executions_free(sampler->executions);
    pl_probe_map_free(sampler->probes);
    g_hash_table_unref(sampler->counts);
    g_hash_table_unref(sampler->spaces);
    g_hash_table_unref(sampler->files);
    g_free(sampler);
}
