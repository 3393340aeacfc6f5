#include "capture/record/retire.h"

#include "capture/record/hot_spots.h"

enum {
    TINY_NS = 300, /* a hundred times what counting a call takes */
    HOT_CALLS = 20000,
    HOT_CALLS_PER_SECOND = 20000,
    COLD_COUNT_NS = 30,   /* what counting takes in a large program, whose probes fall out of the caches */
    RESTART_NS = 1500,    /* what it takes to set an arc up in a new process, and to measure its first call */
    BUDGET = 50,          /* Either may take one part in this many of the run... */
    FUNCTIONS_SHARE = 10, /* ...and past that, restarts this much of a function's own time. */
    SMALL_NS = 10000,
    LEAST_RESTARTS_NS = 1000000,
};

gboolean pl_site_is_tiny(const PlProbeSite *site)
{
    return site->total_ns < (double)TINY_NS * site->calls;
}

static uint8_t *request_of(const PlRecording *recording, const PlProbeSite *site)
{
    return &recording->shared.session->sites[site->index].retire;
}

static void retire_tiny(const PlRecording *recording, const GPtrArray *sites, gint64 elapsed_us)
{
    double hot_calls = MAX(HOT_CALLS, (double)elapsed_us / G_USEC_PER_SEC * HOT_CALLS_PER_SECOND);
    for (guint i = 0; i < sites->len; i++) {
        const PlProbeSite *site = sites->pdata[i];
        if (site->calls > hot_calls && pl_site_is_tiny(site))
            *request_of(recording, site) = TRUE;
    }
}

/* Short processes, one after another, never get to the point where calls are only counted. */
static void retire_restarted(const PlRecording *recording, const GPtrArray *sites, gint64 elapsed_us)
{
    double ns = 0;
    for (guint i = 0; i < recording->called_sites->len; i++)
        ns += (double)((PlProbeSite *)recording->called_sites->pdata[i])->restarts * RESTART_NS;
    for (guint i = 0; ns > MAX(LEAST_RESTARTS_NS, elapsed_us * 1e3 / BUDGET) && i < sites->len; i++) {
        const PlProbeSite *site = sites->pdata[i];
        if ((!site->plan || pl_site_is_tiny(site)) && site->measured &&
            site->total_ns < (double)site->restarts * RESTART_NS * FUNCTIONS_SHARE)
            *request_of(recording, site) = TRUE;
    }
}

static int least_called_first(gconstpointer left, gconstpointer right)
{
    const PlProbeSite *a = *(PlProbeSite *const *)left, *b = *(PlProbeSite *const *)right;
    return (a->recent_calls > b->recent_calls) - (a->recent_calls < b->recent_calls);
}

/* Thousands of functions that are each called a little too seldom to be hot can double a compiler's time.
 * Samples go on timing those that lose their probes, and tell which are too important to. */
static void retire_over_budget(const PlRecording *recording, GPtrArray *sites, gint64 interval_us)
{
    double room_ns = (double)interval_us * 1e3 / BUDGET;
    g_ptr_array_sort(sites, least_called_first);
    for (guint i = 0; i < sites->len; i++) {
        const PlProbeSite *site = sites->pdata[i];
        if (site->total_ns >= (double)SMALL_NS * site->calls || pl_hot_spot(recording, site) ||
            *request_of(recording, site))
            continue;
        room_ns -= (double)site->recent_calls * COLD_COUNT_NS;
        *request_of(recording, site) = room_ns < 0;
    }
}

void pl_retire(PlRecording *recording, gint64 elapsed_us, gint64 interval_us)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    for (guint i = 0; i < recording->called_sites->len; i++) {
        PlProbeSite *site = recording->called_sites->pdata[i];
        if (site->binary && site->recent_calls && !*request_of(recording, site))
            g_ptr_array_add(sites, site);
    }
    retire_tiny(recording, sites, elapsed_us);
    retire_restarted(recording, sites, elapsed_us);
    if (recording->is_broad && recording->sampler && recording->samples)
        retire_over_budget(recording, sites, interval_us);
}
