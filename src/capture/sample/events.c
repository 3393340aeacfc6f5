#include "capture/sample/events.h"

#include "base/error.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* A user may lock the least for each processor; more depends on `ulimit -l`. */
    LEAST_RING_BYTES = 512 << 10,
    MOST_RING_BYTES = 4 << 20,
    MOST_BYTES_IN_ALL = 64 << 20,
};

/* Events that children inherit can be mapped only processor by processor. Side-band records have an event of
 * their own, so that they go on while the clock is stopped. */
typedef struct {
    int descriptor, clock, processor;
    struct perf_event_mmap_page *page; /* The data follow it. */
} Ring;

struct PlEvents {
    GArray *rings;
    GArray *clocks, *side_bands; /* int: the events of threads that were running already */
    size_t mapped_size;
    int anchor;
};

/* The layouts that perf_event_open(2) gives for our choice of fields. */
typedef struct {
    struct perf_event_header header;
    guint32 pid, tid;
    union {
        struct {
            guint64 time, abi, registers[PL_DWARF_REGISTERS], stack_size;
        } sample;
        struct {
            guint64 start, size, file_offset;
        } mapping;
        guint64 lost;
    };
} Record;

static guint64 register_mask(void)
{
    guint64 mask = 0;
    for (guint i = 0; i < PL_DWARF_REGISTERS; i++)
        mask |= 1ULL << pl_perf_registers[i];
    return mask;
}

static int open_event(pid_t tid, int processor, gboolean is_clock)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = is_clock ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = PL_SAMPLE_PERIOD_NS,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = register_mask(),
        .sample_stack_user = PL_SAMPLE_STACK_BYTES,
        .disabled = !tid,
        .inherit = 1,
        .enable_on_exec = !tid,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = !is_clock,
        .comm = !is_clock,
        .comm_exec = !is_clock,
        .task = !is_clock,
        .sample_id_all = 1,
    };
    return syscall(SYS_perf_event_open, &attributes, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The kernel swaps the events of a parent and a child that has a copy of them all. The child's exec would
 * then use up `enable_on_exec`, and no later command would be sampled. One event that is not inherited
 * prevents that. */
static int open_anchor(void)
{
    struct perf_event_attr attributes = { .size = sizeof attributes,
                                          .type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_DUMMY,
                                          .disabled = 1,
                                          .exclude_kernel = 1,
                                          .exclude_hv = 1 };
    return syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static gboolean fail_to_open(int cause, GError **error)
{
    enum { LAXEST_REFUSAL = 3 };
    g_autofree char *setting = NULL;
    if (g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &setting, NULL, NULL) &&
        g_ascii_strtoll(setting, NULL, 10) >= LAXEST_REFUSAL)
        return pl_fail(error,
                       "kernel.perf_event_paranoid is %s; run `sudo sysctl kernel.perf_event_paranoid=2`",
                       g_strstrip(setting));
    return pl_fail(error,
                   "perf_event_open: %s; it needs kernel.perf_event_paranoid at 2 or less and, "
                   "in a container, a seccomp profile that allows it (as --cap-add PERFMON does)",
                   g_strerror(cause));
}

static void unmap_rings(PlEvents *events)
{
    for (guint i = 0; i < events->rings->len; i++) {
        Ring *ring = &g_array_index(events->rings, Ring, i);
        if (ring->page != MAP_FAILED)
            munmap(ring->page, events->mapped_size);
        ring->page = MAP_FAILED;
    }
}

static gboolean map_rings(PlEvents *events, size_t size)
{
    events->mapped_size = getpagesize() + size;
    for (guint i = 0; i < events->rings->len; i++) {
        Ring *ring = &g_array_index(events->rings, Ring, i);
        ring->page = mmap(NULL, events->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
        if (ring->page == MAP_FAILED) {
            unmap_rings(events);
            return FALSE;
        }
    }
    for (guint i = 0; i < events->rings->len; i++) {
        const Ring *ring = &g_array_index(events->rings, Ring, i);
        ioctl(ring->clock, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor);
    }
    return TRUE;
}

static gboolean open_rings(PlEvents *events, GError **error)
{
    for (int processor = 0; processor < sysconf(_SC_NPROCESSORS_CONF); processor++) {
        Ring ring = { open_event(0, processor, FALSE), -1, processor, MAP_FAILED };
        if (ring.descriptor >= 0) {
            ring.clock = open_event(0, processor, TRUE);
            g_array_append_val(events->rings, ring);
        }
        if (ring.clock < 0 &&
            (ring.descriptor >= 0 || errno != ENODEV || !processor)) /* That one means off line. */
            return fail_to_open(errno, error);
    }
    for (size_t size = MOST_RING_BYTES; size >= LEAST_RING_BYTES; size /= 2)
        if ((size == LEAST_RING_BYTES || size * events->rings->len <= MOST_BYTES_IN_ALL) &&
            map_rings(events, size))
            return TRUE;
    return pl_fail(error, "too little memory may be locked; raise `ulimit -l` or kernel.perf_event_mlock_kb");
}

PlEvents *pl_events_open(GError **error)
{
    PlEvents *events = g_new0(PlEvents, 1);
    events->rings = g_array_new(FALSE, FALSE, sizeof(Ring));
    events->clocks = g_array_new(FALSE, FALSE, sizeof(int));
    events->side_bands = g_array_new(FALSE, FALSE, sizeof(int));
    events->anchor = open_anchor();
    if (!open_rings(events, error))
        g_clear_pointer(&events, pl_events_free);
    return events;
}

gboolean pl_events_follow(PlEvents *events, pid_t tid, GError **error)
{
    for (guint i = 0; i < events->rings->len; i++) {
        const Ring *ring = &g_array_index(events->rings, Ring, i);
        for (gboolean is_clock = FALSE; is_clock <= TRUE; is_clock++) {
            int event = open_event(tid, ring->processor, is_clock);
            if (event < 0 && errno == EMFILE)
                return pl_fail(error,
                               "each thread takes two descriptors for each processor; raise `ulimit -Hn`");
            if (event < 0)
                return errno == ESRCH || fail_to_open(errno, error);
            ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor);
            g_array_append_val(is_clock ? events->clocks : events->side_bands, event);
        }
    }
    return TRUE;
}

static void close_all(GArray *descriptors)
{
    for (guint i = 0; i < descriptors->len; i++)
        close(g_array_index(descriptors, int, i));
    g_array_unref(descriptors);
}

void pl_events_free(PlEvents *events)
{
    if (!events)
        return;
    close_all(events->clocks);
    close_all(events->side_bands);
    unmap_rings(events);
    for (guint i = 0; i < events->rings->len; i++) {
        const Ring *ring = &g_array_index(events->rings, Ring, i);
        if (ring->clock >= 0)
            close(ring->clock);
        close(ring->descriptor);
    }
    if (events->anchor >= 0)
        close(events->anchor);
    g_array_unref(events->rings);
    g_free(events);
}

void pl_events_run_clock(PlEvents *events, gboolean runs)
{
    unsigned long order = runs ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    for (guint i = 0; i < events->clocks->len; i++)
        ioctl(g_array_index(events->clocks, int, i), order, 0);
    for (guint i = 0; !events->clocks->len && i < events->rings->len; i++)
        ioctl(g_array_index(events->rings, Ring, i).clock, order, 0);
}

gboolean pl_events_wait(PlEvents *events, int other, gint64 microseconds)
{
    g_autofree struct pollfd *watched = g_new(struct pollfd, events->rings->len + 1);
    watched[0] = (struct pollfd){ other, POLLIN, 0 };
    for (guint i = 0; i < events->rings->len; i++)
        watched[i + 1] = (struct pollfd){ g_array_index(events->rings, Ring, i).descriptor, POLLIN, 0 };
    struct timespec limit = { microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC * 1000 };
    ppoll(watched, events->rings->len + 1, &limit, NULL);
    return !watched[0].revents;
}

/* A sample ends with the bytes of stack that were filled, and any other record with its time. */
static guint64 last_word(const Record *record)
{
    return ((const guint64 *)record)[record->header.size / sizeof(guint64) - 1];
}

static int by_time(gconstpointer left, gconstpointer right)
{
    const Record *a = *(Record *const *)left, *b = *(Record *const *)right;
    guint64 first = a->header.type == PERF_RECORD_SAMPLE ? a->sample.time : last_word(a);
    guint64 second = b->header.type == PERF_RECORD_SAMPLE ? b->sample.time : last_word(b);
    return (first > second) - (first < second);
}

/* Only a record that wraps around the ring's end is copied, into @copies. */
static void find_records(const Ring *ring, guint64 head, GPtrArray *records, GPtrArray *copies)
{
    guint8 *data = (guint8 *)ring->page + ring->page->data_offset;
    guint64 size = ring->page->data_size;
    for (guint64 tail = ring->page->data_tail; tail != head;) {
        guint8 *record = data + tail % size;
        size_t length = ((const struct perf_event_header *)record)->size, before_end = size - tail % size;
        if (length > before_end) {
            guint8 *copy = g_malloc(MAX(length, sizeof(Record)));
            memcpy(mempcpy(copy, record, before_end), data, length - before_end);
            g_ptr_array_add(copies, record = copy);
        }
        g_ptr_array_add(records, record);
        tail += length;
    }
}

static gboolean decode_sample(const Record *record, PlSample *sample)
{
    if (record->sample.abi != PERF_SAMPLE_REGS_ABI_64)
        return FALSE;
    for (guint i = 0; i < PL_DWARF_REGISTERS; i++)
        sample->registers[i] =
            record->sample
                .registers[__builtin_popcountll(register_mask() & ((1ULL << pl_perf_registers[i]) - 1))];
    sample->stack = (const guint8 *)(record + 1);
    sample->stack_size = record->sample.stack_size ? last_word(record) : 0;
    return TRUE;
}

static gboolean decode(const Record *record, PlEvent *event)
{
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        *event = (PlEvent){ .kind = PL_EVENT_SAMPLE, .pid = record->pid };
        return decode_sample(record, &event->sample);
    case PERF_RECORD_MMAP:
        *event =
            (PlEvent){ PL_EVENT_MAPPING, record->pid,
                       .mapping = { record->mapping.start, record->mapping.size, record->mapping.file_offset,
                                    (const char *)record + offsetof(Record, mapping) + sizeof record->mapping,
                                    NULL } };
        return TRUE;
    case PERF_RECORD_FORK: /* Its second field is the parent's id. */
        *event = (PlEvent){ PL_EVENT_FORK, record->pid, .parent = record->tid };
        return TRUE;
    case PERF_RECORD_COMM:
        *event = (PlEvent){ .kind = PL_EVENT_EXEC, .pid = record->pid };
        return record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_EXIT:
        *event = (PlEvent){ .kind = PL_EVENT_EXIT, .pid = record->pid };
        return TRUE;
    case PERF_RECORD_LOST:
        *event = (PlEvent){ PL_EVENT_LOST, 0, .lost = record->lost };
        return TRUE;
    default:
        return FALSE;
    }
}

void pl_events_drain(PlEvents *events, void (*begin)(gpointer data),
                     void (*take)(const PlEvent *event, gpointer data), gpointer data)
{
    /* All heads are read at once, so that one ring does not run ahead of the mappings in another. */
    const Ring *rings = (const Ring *)events->rings->data;
    g_autofree guint64 *heads = g_new(guint64, events->rings->len);
    for (guint i = 0; i < events->rings->len; i++)
        heads[i] = __atomic_load_n(&rings[i].page->data_head, __ATOMIC_ACQUIRE);
    begin(data);
    g_autoptr(GPtrArray) records = g_ptr_array_new(), copies = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < events->rings->len; i++)
        find_records(&rings[i], heads[i], records, copies);
    g_ptr_array_sort(records, by_time);
    for (guint i = 0; i < records->len; i++) {
        PlEvent event;
        if (decode(records->pdata[i], &event))
            take(&event, data);
    }
    for (guint i = 0; i < events->rings->len; i++)
        __atomic_store_n(&rings[i].page->data_tail, heads[i], __ATOMIC_RELEASE);
}
