#include "analysis/sweep/sweep.h"

#include "analysis/infer/infer.h"
#include "analysis/sweep/rivals.h"
#include "base/error.h"
#include "data/law/growth.h"
#include "data/profile/context.h"

#include <math.h>
#include <stdint.h>
#include <sys/stat.h>

enum { MOST_COMBINATIONS = 10000, ROUNDS = 3, MOST_REFINEMENTS = 18, MOST_DOUBLINGS = 30 };
/* An open range goes on until a run has samples enough for findings. Smaller sizes may also hide a steeper
 * term. */
static const double AMPLE_RUN_NS = 3e8;
/* It must also dwarf the shortest run, which may be all start-up and warm-up. */
static const double AMPLE_OVER_SHORTEST = 8;
/* What a doubling is expected to multiply the time by, at most. */
static const double DOUBLING_FACTOR = 4;

typedef struct {
    double ns; /* of its last run, or what is expected of its first; NAN once it has failed */
    gboolean has_run;
    guint at[]; /* an index for each parameter */
} Point;

struct PlSweep {
    GPtrArray *parameters;
    GPtrArray *points; /* Point * */
    GPtrArray *queue;  /* some of those, the next last */
    GPtrArray *runs;   /* PlRun *: those that succeeded */
    Point *current;
    PlRun *current_run;
    GRand *random;
    double budget_ns;
    guint rounds, refinements, doublings;
    gboolean ran_out_of_time;
};

static PlParameter *parameter_at(const PlSweep *sweep, guint index)
{
    return sweep->parameters->pdata[index];
}

/* A point like @other, or the first if that is NULL, but for the value of one parameter. */
static Point *point_like(PlSweep *sweep, const Point *other, guint parameter, guint value)
{
    size_t size = sizeof(Point) + sweep->parameters->len * sizeof(guint);
    Point *point = other ? g_memdup2(other, size) : g_malloc0(size);
    point->at[parameter] = value;
    point->has_run = FALSE;
    g_ptr_array_add(sweep->points, point);
    return point;
}

PlSweep *pl_sweep_new(GPtrArray *parameters, double budget_ns, guint32 seed, GError **error)
{
    g_autoptr(PlSweep) sweep = g_new(PlSweep, 1);
    *sweep = (PlSweep){ .parameters = parameters,
                        .points = g_ptr_array_new_with_free_func(g_free),
                        .queue = g_ptr_array_new(),
                        .runs = pl_runs_new(),
                        .random = g_rand_new_with_seed(seed),
                        .budget_ns = budget_ns };
    point_like(sweep, NULL, 0, 0);
    for (guint i = 0; i < parameters->len; i++) {
        guint count = sweep->points->len, values = parameter_at(sweep, i)->values->len;
        if ((double)count * values > MOST_COMBINATIONS) {
            pl_fail(error,
                    "--each gives over %d combinations of values; give fewer, or a range such as 1..1k",
                    MOST_COMBINATIONS);
            return NULL;
        }
        for (guint k = 0; k < count * (values - 1); k++)
            point_like(sweep, sweep->points->pdata[k % count], i, 1 + k / count);
    }
    return g_steal_pointer(&sweep);
}

void pl_sweep_free(PlSweep *sweep)
{
    GPtrArray *arrays[] = { sweep->parameters, sweep->points, sweep->queue, sweep->runs };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    g_clear_pointer(&sweep->current_run, pl_run_unref);
    g_rand_free(sweep->random);
    g_free(sweep);
}

/* At a random place, which shuffles the queue as it fills. */
static void enqueue(PlSweep *sweep, Point *point)
{
    g_ptr_array_insert(sweep->queue, g_rand_int_range(sweep->random, 0, (gint32)sweep->queue->len + 1),
                       point);
}

static double value_at(const PlSweep *sweep, const Point *point, guint parameter)
{
    return g_ascii_strtod(parameter_at(sweep, parameter)->values->pdata[point->at[parameter]], NULL);
}

/* Of those that have succeeded, the slowest at the largest value of @parameter; or NULL. */
static const Point *top_point(const PlSweep *sweep, guint parameter)
{
    const Point *top = NULL;
    for (guint i = 0; i < sweep->points->len; i++) {
        const Point *point = sweep->points->pdata[i];
        double rise = top ? value_at(sweep, point, parameter) - value_at(sweep, top, parameter) : 0;
        if (point->has_run && point->ns > 0 && (!top || rise > 0 || (rise == 0 && point->ns > top->ns)))
            top = point;
    }
    return top;
}

static gboolean is_settled_in(const PlLaw *law, const char *feature)
{
    g_autoptr(GArray) all = pl_law_growth(law);
    for (guint i = 0; i < all->len; i++)
        if (pl_factor_names(&g_array_index(all, PlGrowth, i).order, feature))
            return g_array_index(all, PlGrowth, i).is_settled;
    return FALSE;
}

static double ample_ns(const PlSweep *sweep)
{
    double shortest_ns = INFINITY;
    for (guint i = 0; i < sweep->runs->len; i++)
        shortest_ns = fmin(shortest_ns, ((const PlRun *)sweep->runs->pdata[i])->wall_ns);
    return fmax(AMPLE_RUN_NS, AMPLE_OVER_SHORTEST * shortest_ns);
}

/* Plans more runs along the range @index, unless @law has settled its shape. */
static void extend_range(PlSweep *sweep, guint index, const PlCalls *runs, const PlLaw *law, double left_ns)
{
    PlParameter *range = parameter_at(sweep, index);
    g_autofree char *feature = g_strconcat("run.", range->name, NULL);
    const Point *top = top_point(sweep, index);
    gboolean can_double = top && isinf(range->high) && sweep->doublings < MOST_DOUBLINGS;
    if (!top || (is_settled_in(law, feature) && !(can_double && top->ns < ample_ns(sweep))))
        return;
    double largest = value_at(sweep, top, index);
    if (can_double && 2 * DOUBLING_FACTOR * top->ns < left_ns) {
        guint known = range->values->len, value = pl_parameter_add_value(range, 2 * largest);
        if (value == known) { /* Otherwise it has failed before. */
            /* An earlier point among them shows whether the machine has changed meanwhile. */
            enqueue(sweep,
                    sweep->points->pdata[g_rand_int_range(sweep->random, 0, (gint32)sweep->points->len)]);
            Point *doubled = point_like(sweep, top, index, value);
            enqueue(sweep, doubled);
            enqueue(sweep, doubled);
            sweep->doublings++;
            return;
        }
    } else if (can_double) {
        sweep->ran_out_of_time = TRUE;
    }
    if (sweep->refinements++ >= MOST_REFINEMENTS)
        return;
    double value = pl_most_telling_value(law, runs, feature, (PlInterval){ range->low, largest });
    Point *point = point_like(sweep, top, index, pl_parameter_add_value(range, value));
    point->ns *= value / largest;
    enqueue(sweep, point);
}

static void plan(PlSweep *sweep, double left_ns)
{
    if (sweep->rounds++ < ROUNDS) {
        for (guint i = 0; i < sweep->points->len; i++)
            enqueue(sweep, sweep->points->pdata[i]);
        return;
    }
    g_autoptr(PlCalls) runs = pl_runs_table(sweep->runs);
    g_autoptr(PlLaw) law = NULL;
    for (guint i = 0; i < sweep->parameters->len && runs->rows; i++) {
        if (!parameter_at(sweep, i)->is_range)
            continue;
        law = law ? law : pl_infer_law(runs, pl_calls_wall_time(runs));
        extend_range(sweep, i, runs, law, left_ns);
    }
}

static PlRun *run_at(const PlSweep *sweep, const Point *point)
{
    PlRun *run = pl_run_new("");
    for (guint i = 0; i < sweep->parameters->len; i++) {
        const PlParameter *parameter = parameter_at(sweep, i);
        const char *value = parameter->values->pdata[point->at[i]];
        g_autofree char *name = g_strconcat("run.", parameter->name, NULL);
        pl_pairs_set(run->features, name, value);
        struct stat file;
        if (parameter->is_range || stat(value, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        g_autofree char *size_name = g_strconcat("size(", name, ")", NULL);
        g_autofree char *size = g_strdup_printf("%jd", (intmax_t)file.st_size);
        pl_pairs_set(run->features, size_name, size);
    }
    return run;
}

const guint *pl_sweep_next(PlSweep *sweep, double spent_ns)
{
    double left_ns = sweep->budget_ns - spent_ns;
    for (;;) {
        if (!sweep->queue->len)
            plan(sweep, left_ns);
        if (!sweep->queue->len)
            return NULL;
        Point *point = g_ptr_array_steal_index(sweep->queue, sweep->queue->len - 1);
        if (isnan(point->ns))
            continue;
        /* Each value that the user asked for is run once, however long that takes. */
        if (sweep->rounds > 1 && point->ns > left_ns) {
            sweep->ran_out_of_time = TRUE;
            continue;
        }
        sweep->current = point;
        g_clear_pointer(&sweep->current_run, pl_run_unref);
        sweep->current_run = run_at(sweep, point);
        return point->at;
    }
}

const GArray *pl_sweep_features(const PlSweep *sweep)
{
    return sweep->current_run->features;
}

void pl_sweep_report(PlSweep *sweep, double ns)
{
    sweep->current->ns = sweep->current_run->wall_ns = ns;
    sweep->current->has_run = TRUE;
    if (!isnan(ns))
        g_ptr_array_add(sweep->runs, pl_run_ref(sweep->current_run));
}

guint pl_sweep_planned(const PlSweep *sweep)
{
    return sweep->queue->len + (ROUNDS - MIN(sweep->rounds, ROUNDS)) * sweep->points->len;
}

gboolean pl_sweep_ran_out_of_time(const PlSweep *sweep)
{
    return sweep->ran_out_of_time;
}
