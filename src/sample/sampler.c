#include "sample/sampler.h"

#include "sample/symbolise.h"

enum {
    DRAIN_US = 2000,
    /* Past this many frames in distinct stacks, a new stack keeps only its innermost. */
    MOST_KEPT_FRAMES = 1 << 21,
};

struct PlSampler {
    PlEvents *events;
    GThread *thread;
    gint is_ending;
    GHashTable *files;
    GHashTable *spaces; /* by process id */
    GHashTable *counts; /* by GBytes of PlSpot */
    guint64 kept_frames, lost;
};

PlSampler *pl_sampler_new(GError **error)
{
    PlEvents *events = pl_events_open(error);
    if (!events)
        return NULL;
    PlSampler *sampler = g_new0(PlSampler, 1);
    sampler->events = events;
    sampler->files = pl_code_files_new();
    sampler->spaces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pl_space_free);
    sampler->counts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return sampler;
}

static void count_sample(PlSampler *sampler, PlSpace *space, const PlSample *sample)
{
    PlSpot spots[PL_MOST_FRAMES];
    guint depth = pl_unwind(space, sample, spots);
    GBytes *stack = g_bytes_new(spots, depth * sizeof *spots);
    if (!g_hash_table_contains(sampler->counts, stack) &&
        (sampler->kept_frames += depth) > MOST_KEPT_FRAMES) {
        g_bytes_unref(stack);
        spots[1] = (PlSpot){ NULL, PL_SPOT_TRUNCATED };
        stack = g_bytes_new(spots, 2 * sizeof *spots);
    }
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(sampler->counts, stack));
    g_hash_table_insert(sampler->counts, stack, GSIZE_TO_POINTER(count + 1));
}

static void take_event(const PlEvent *event, gpointer data)
{
    PlSampler *sampler = data;
    gpointer key = GUINT_TO_POINTER(event->pid);
    PlSpace *space = g_hash_table_lookup(sampler->spaces, key);
    if (event->kind == PL_EVENT_EXEC) {
        g_hash_table_insert(sampler->spaces, key, pl_space_new(event->pid, NULL));
    } else if (event->kind == PL_EVENT_FORK && event->parent != event->pid) {
        const PlSpace *parent = g_hash_table_lookup(sampler->spaces, GUINT_TO_POINTER(event->parent));
        g_hash_table_insert(sampler->spaces, key, pl_space_new(event->pid, parent));
    } else if (event->kind == PL_EVENT_LOST) {
        sampler->lost += event->lost;
    } else if (!space) {
        sampler->lost += event->kind == PL_EVENT_SAMPLE;
    } else if (event->kind == PL_EVENT_SAMPLE) {
        count_sample(sampler, space, &event->sample);
    } else if (event->kind == PL_EVENT_MAPPING) {
        pl_space_add(space, &event->mapping, sampler->files);
    } else if (event->kind == PL_EVENT_FORK) {
        space->threads++;
    } else if (!--space->threads) {
        g_hash_table_remove(sampler->spaces, key);
    }
}

static gpointer keep_draining(gpointer data)
{
    PlSampler *sampler = data;
    while (!g_atomic_int_get(&sampler->is_ending)) {
        g_usleep(DRAIN_US);
        pl_events_drain(sampler->events, take_event, sampler);
    }
    return NULL;
}

void pl_sampler_start(PlSampler *sampler)
{
    sampler->thread = g_thread_new("sampler", keep_draining, sampler);
}

static void stop(PlSampler *sampler)
{
    g_atomic_int_set(&sampler->is_ending, TRUE);
    g_clear_pointer(&sampler->thread, g_thread_join);
}

PlStacks *pl_sampler_finish(PlSampler *sampler)
{
    stop(sampler);
    pl_events_drain(sampler->events, take_event, sampler);
    g_clear_pointer(&sampler->events, pl_events_free);
    PlStacks *stacks = pl_stacks_new();
    stacks->period_ns = PL_SAMPLE_PERIOD_NS;
    stacks->lost = sampler->lost;
    pl_symbolise(sampler->counts, stacks);
    return stacks;
}

void pl_sampler_free(PlSampler *sampler)
{
    if (!sampler)
        return;
    stop(sampler);
    pl_events_free(sampler->events);
    g_hash_table_unref(sampler->counts);
    g_hash_table_unref(sampler->spaces);
    g_hash_table_unref(sampler->files);
    g_free(sampler);
}
