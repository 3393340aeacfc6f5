#include "cli/interval_pushing.h"

#include "base/error.h"
#include "cli/cli.h"
#include "cli/pushing.h"
#include "data/fleet/tables.h"

#include <signal.h>
#include <stdio.h>

/* A service manager that has asked the program to stop does not wait long. */
enum { LAST_WAIT_S = 20 };

static char *url_text, *ttl;
static PlPushOptions settings;

const GOptionEntry pl_interval_push_options[] = {
    { "push", 0, 0, G_OPTION_ARG_STRING, &url_text, "With --rotate, move each profile to ClickHouse", "URL" },
    PL_TTL_OPTION(&ttl),
    PL_NO_ARGUMENTS_OPTION(&settings.hides_arguments),
    { 0 },
};

static struct {
    PlFleetUrl *url;
    PlEngine *engine;
    GThread *thread;
    gint64 prepared_on; /* the day */
    gboolean is_failing;
    GMutex lock; /* over the rest */
    GCond changed;
    GPtrArray *waiting; /* paths, oldest first */
    gboolean has_news, is_ending;
} pushing;

static void forget(const char *path)
{
    g_mutex_lock(&pushing.lock);
    g_ptr_array_remove(pushing.waiting, (char *)path);
    g_mutex_unlock(&pushing.lock);
}

/* Once a day, since an engine without TTL then drops what has expired. */
static gboolean prepare(GError **error)
{
    gint64 today = g_get_real_time() / G_USEC_PER_SEC / PL_SECONDS_PER_DAY;
    if ((pushing.is_failing || pushing.prepared_on != today) &&
        !pl_fleet_prepare(pushing.engine, NULL, error))
        return FALSE;
    if (pushing.prepared_on != today)
        pl_cli_drop_expired(pushing.engine);
    pushing.prepared_on = today;
    return TRUE;
}

static gboolean push_oldest(GError **error)
{
    PlPushed files[PL_MOST_PUSHED_AT_ONCE];
    g_mutex_lock(&pushing.lock);
    guint count = MIN(pushing.waiting->len, G_N_ELEMENTS(files));
    for (guint i = 0; i < count; i++)
        files[i] = (PlPushed){ .path = pushing.waiting->pdata[i] };
    g_mutex_unlock(&pushing.lock);
    guint64 calls = 0;
    gboolean is_up =
        count && prepare(error) && pl_fleet_push(pushing.engine, files, count, settings, &calls, error);
    for (guint i = 0; i < count; i++) {
        if (files[i].refusal)
            pl_cli_say("not pushed: %s", files[i].refusal->message);
        else if (files[i].outcome != PL_PUSH_NOT_DONE)
            remove(files[i].path);
        if (files[i].refusal || files[i].outcome != PL_PUSH_NOT_DONE)
            forget(files[i].path);
        g_clear_error(&files[i].refusal);
    }
    return is_up;
}

/* An outage is told once, and not at each interval. */
static void push_waiting(void)
{
    g_autoptr(GError) error = NULL;
    while (push_oldest(&error)) {
        if (pushing.is_failing)
            pl_cli_say("pushing works again");
        pushing.is_failing = FALSE;
    }
    if (error && !pushing.is_failing)
        pl_cli_say("cannot push, so profiles stay on disk for now: %s", error->message);
    pushing.is_failing |= error != NULL;
}

static gpointer push_until_the_end(G_GNUC_UNUSED gpointer data)
{
    for (gboolean is_last = FALSE; !is_last; push_waiting()) {
        g_mutex_lock(&pushing.lock);
        while (!pushing.has_news && !pushing.is_ending)
            g_cond_wait(&pushing.changed, &pushing.lock);
        pushing.has_news = FALSE;
        is_last = pushing.is_ending;
        g_mutex_unlock(&pushing.lock);
    }
    return NULL;
}

/* It starts only now, so that the program is forked from a recorder without it. It takes no signal. */
static void start_thread(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pushing.thread = g_thread_try_new("push", push_until_the_end, NULL, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void add_interval(const char *path, G_GNUC_UNUSED gpointer data)
{
    g_mutex_lock(&pushing.lock);
    g_ptr_array_add(pushing.waiting, g_strdup(path));
    pushing.has_news = TRUE;
    g_cond_signal(&pushing.changed);
    g_mutex_unlock(&pushing.lock);
    if (!pushing.thread)
        start_thread();
}

/* A file that is still there has not been pushed, even if an earlier recording left it. */
static gboolean is_unpushed(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED gpointer data)
{
    return TRUE;
}

gboolean pl_cli_begin_pushing(PlRotationOptions *rotation, GError **error)
{
    if (!url_text)
        return (!ttl && !settings.hides_arguments) ||
               pl_fail(error, "--ttl and --no-arguments go with --push; add that, or leave them out");
    if (!rotation->interval_us)
        return pl_fail(error, "--push goes with --rotate; for one profile, run `perflaw push` afterwards");
    if (!pl_cli_parse_ttl(ttl, &settings.ttl_days, error) ||
        !(pushing.url = pl_cli_parse_push_url(url_text, error)) ||
        !(pushing.engine = pl_engine_new(pushing.url, error)))
        return FALSE;
    pushing.waiting = g_ptr_array_new_with_free_func(g_free);
    rotation->closed = add_interval;
    rotation->is_held = is_unpushed;
    return TRUE;
}

void pl_cli_end_pushing(void)
{
    if (!pushing.waiting)
        return;
    pl_engine_give_up_after(pushing.engine, LAST_WAIT_S);
    g_mutex_lock(&pushing.lock);
    pushing.is_ending = TRUE;
    g_cond_signal(&pushing.changed);
    g_mutex_unlock(&pushing.lock);
    if (pushing.thread)
        g_thread_join(pushing.thread);
    guint left = pushing.waiting->len;
    g_autofree char *quoted = g_shell_quote(url_text);
    if (left)
        pl_cli_say(
            "%u profile%s not pushed, from %s on; to do that, run `perflaw push --remove%s%s%s %s FILE...`",
            left, left == 1 ? " was" : "s were", (const char *)pushing.waiting->pdata[0],
            settings.hides_arguments ? " --no-arguments" : "", ttl ? " --ttl=" : "", ttl ? ttl : "", quoted);
}
