#include "analysis/hosts/slow_hosts.h"

#include "analysis/infer/infer.h"
#include "analysis/stats/weights.h"
#include "base/names.h"
#include "data/law/evaluate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { JUDGED_FUNCTIONS = 3 };
/* Hosts of one kind differ by about this much, on a log scale. That counts as so many hosts' worth of
 * evidence. */
static const double USUAL_SPREAD = 0.12, PRIOR_HOSTS = 4;
static const double FALSE_ALARM = 0.01, LEAST_FACTOR = 1.25;
/* If one host's own calls scatter more than this around a law, it lacks an input, in which hosts may differ
 * too. */
static const double LOOSEST_LAW = 0.7;

const char *pl_host_of(const PlRun *run)
{
    return pl_pairs_get(run->labels, "host") ?: run->host;
}

static const char *host_at(const PlCalls *calls, size_t row)
{
    return calls->runs ? pl_host_of(calls->runs->pdata[pl_calls_provenance(calls, row).run]) : NULL;
}

guint pl_count_hosts(const GPtrArray *all, guint most)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < all->len; i++) {
        const PlCalls *calls = all->pdata[i];
        for (size_t row = 0; row < calls->rows && g_hash_table_size(hosts) < most; row++)
            if (host_at(calls, row))
                g_hash_table_add(hosts, (char *)host_at(calls, row));
    }
    return g_hash_table_size(hosts);
}

/* The machine's state would explain a slow machine away. */
static PlLaw *infer_for_any_machine(const PlCalls *calls)
{
    PlCalls own = *calls;
    g_autoptr(GPtrArray) features = g_ptr_array_new();
    for (guint i = 0; i < calls->features->len; i++) {
        PlColumn *feature = calls->features->pdata[i];
        if (pl_column_is_input(feature) && !(feature->descriptor.origin & PL_ORIGIN_MACHINE))
            g_ptr_array_add(features, feature);
    }
    own.features = features;
    return pl_infer_law(&own, pl_calls_wall_time(calls));
}

static GArray *sum_by_host(const PlCalls *calls, const PlLaw *law)
{
    GArray *all = pl_host_sums_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    const double *costs = pl_calls_wall_time(calls)->values;
    for (size_t row = 0; row < calls->rows; row++) {
        const char *host = host_at(calls, row);
        int branch = host ? pl_law_find_case(law, (PlRow){ columns, row }) : -1;
        double residual =
            branch < 0 ? NAN
                       : log(costs[row] /
                             pl_formula_value(&pl_likeliest_component(law->cases->pdata[branch])->formula,
                                              (PlRow){ columns, row }));
        if (!isfinite(residual))
            continue;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, host));
        if (!number) {
            number = g_array_append_vals(all, &(PlHostSums){ .host = g_strdup(host) }, 1)->len;
            g_hash_table_insert(numbers, (char *)host, GUINT_TO_POINTER(number));
        }
        PlHostSums *sums = &g_array_index(all, PlHostSums, number - 1);
        double weight = calls->weights[row];
        residual = CLAMP(residual, -PL_LARGEST_RESIDUAL, PL_LARGEST_RESIDUAL);
        sums->weight += weight;
        sums->squared_weight += weight * weight;
        sums->residual += weight * residual;
        sums->squared_residual += weight * residual * residual;
    }
    for (guint i = all->len; i--;) {
        const PlHostSums *sums = &g_array_index(all, PlHostSums, i);
        if (sums->weight * sums->weight < PL_LEAST_HOST_CALLS * sums->squared_weight)
            g_array_remove_index_fast(all, i);
    }
    return all;
}

static double level_of(const PlHostSums *sums)
{
    return sums->residual / sums->weight;
}

static double variance_within(const PlHostSums *sums)
{
    return fmax(sums->squared_residual / sums->weight - pow(level_of(sums), 2), 0);
}

static double median_of(const GArray *all, double (*value_of)(const PlHostSums *))
{
    g_autofree double *values = g_new(double, all->len);
    for (guint i = 0; i < all->len; i++)
        values[i] = value_of(&g_array_index(all, PlHostSums, i));
    return gsl_stats_median(values, 1, all->len);
}

static double variance_between(const GArray *all)
{
    g_autofree double *levels = g_new(double, all->len), *work = g_new(double, all->len);
    for (guint i = 0; i < all->len; i++)
        levels[i] = level_of(&g_array_index(all, PlHostSums, i));
    double freedom = all->len - 1;
    return (freedom * pow(gsl_stats_mad(levels, 1, all->len, work), 2) + PRIOR_HOSTS * pow(USUAL_SPREAD, 2)) /
           (freedom + PRIOR_HOSTS);
}

const PlSlowHost *pl_slow_host(const GArray *slow, const char *host)
{
    for (guint i = 0; host && i < slow->len; i++)
        if (g_str_equal(g_array_index(slow, PlSlowHost, i).host, host))
            return &g_array_index(slow, PlSlowHost, i);
    return NULL;
}

/* Hampel's test, by the median and the median absolute deviation, with a Bonferroni correction for @tests. */
static void add_outliers(GArray *slow, const GArray *all, const char *function, double tests)
{
    if (all->len < PL_LEAST_COMPARED_HOSTS || median_of(all, variance_within) > pow(LOOSEST_LAW, 2))
        return;
    double usual = median_of(all, level_of), between = variance_between(all),
           within = median_of(all, variance_within), critical = gsl_cdf_ugaussian_Qinv(FALSE_ALARM / tests);
    for (guint i = 0; i < all->len; i++) {
        const PlHostSums *sums = &g_array_index(all, PlHostSums, i);
        double sampling = fmax(variance_within(sums), within) * sums->squared_weight / pow(sums->weight, 2);
        double lead = level_of(sums) - usual;
        if (lead > fmax(critical * sqrt(between + sampling), log(LEAST_FACTOR)) &&
            !pl_slow_host(slow, sums->host))
            g_array_append_vals(
                slow, &(PlSlowHost){ g_intern_string(sums->host), g_intern_string(function), exp(lead) }, 1);
    }
}

static int costliest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(PlCalls *const *)left)->total_ns, b = (*(PlCalls *const *)right)->total_ns;
    return (a < b) - (a > b);
}

static int slowest_first(gconstpointer left, gconstpointer right)
{
    double a = ((const PlSlowHost *)left)->factor, b = ((const PlSlowHost *)right)->factor;
    return (a < b) - (a > b);
}

static GPtrArray *choose_functions(const GPtrArray *all, char *const *patterns)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        PlCalls *calls = all->pdata[i];
        const PlColumn *time = pl_calls_wall_time(calls);
        guint hosts = pl_count_hosts(&(GPtrArray){ all->pdata + i, 1 }, G_MAXUINT);
        /* A function that is called once a run, as main is, has too few calls on any host. */
        if (time && time->descriptor.is_noisy && hosts >= PL_LEAST_COMPARED_HOSTS &&
            calls->total_calls / hosts >= PL_LEAST_HOST_CALLS && pl_calls_have_inputs(calls) &&
            pl_function_is_chosen(patterns, calls->function))
            g_ptr_array_add(chosen, calls);
    }
    g_ptr_array_sort(chosen, costliest_first);
    g_ptr_array_set_size(chosen, (gint)MIN(chosen->len, JUDGED_FUNCTIONS));
    return chosen;
}

GArray *pl_find_slow_hosts(const GPtrArray *all, char *const *patterns, const PlSelection *selection,
                           guint64 hosts, GError **error)
{
    g_autoptr(GArray) slow = g_array_new(FALSE, FALSE, sizeof(PlSlowHost));
    g_autoptr(GPtrArray) chosen = choose_functions(all, patterns);
    for (guint i = 0; i < chosen->len; i++) {
        const PlCalls *calls = chosen->pdata[i];
        g_autoptr(PlLaw) law = infer_for_any_machine(calls);
        if (!law)
            continue;
        g_autoptr(GArray) local = sum_by_host(calls, law);
        g_autoptr(GArray) remote = selection ? pl_fleet_host_sums(selection, law, hosts, error) : NULL;
        if (selection && !remote)
            return NULL;
        const GArray *sums = remote && remote->len ? remote : local;
        add_outliers(slow, sums, calls->function, (double)MAX(hosts, sums->len) * chosen->len);
    }
    g_array_sort(slow, slowest_first);
    return g_steal_pointer(&slow);
}

static void divide_times(PlCalls *calls, const GArray *slow)
{
    for (guint i = 0; i < calls->metrics->len; i++) {
        PlColumn *metric = calls->metrics->pdata[i];
        for (size_t row = 0; row < calls->rows && metric->descriptor.follows_speed; row++)
            metric->values[row] /= pl_slow_host(slow, host_at(calls, row))->factor;
    }
    /* The host's factor has the core's speed in it already. */
    g_ptr_array_remove(calls->features, pl_calls_feature_of_role(calls, PL_ROLE_REFERENCE_LOOP));
}

PlCalls *pl_without_slow_hosts(PlCalls *calls, const GArray *slow)
{
    g_autofree size_t *rows = g_new(size_t, calls->rows);
    size_t count = 0;
    for (size_t row = 0; row < calls->rows; row++)
        if (!pl_slow_host(slow, host_at(calls, row)))
            rows[count++] = row;
    if (!count && calls->rows)
        divide_times(calls, slow);
    if (!count || count == calls->rows)
        return calls;
    PlCalls *kept = pl_calls_select(calls, rows, count);
    kept->is_on_request = calls->is_on_request;
    double factor =
        pl_weight_sums(calls->weights, calls->rows).sum / pl_weight_sums(kept->weights, count).sum;
    for (size_t row = 0; row < count; row++)
        kept->weights[row] *= factor;
    pl_calls_free(calls);
    return kept;
}

static void divide_estimate(PlEstimate *estimate, double divisor)
{
    *estimate = (PlEstimate){ estimate->value / divisor, estimate->error / divisor };
}

void pl_allow_for_slow_host(PlTotals *totals, const PlSlowHost *host)
{
    if (!totals->descriptor.follows_speed)
        return;
    for (guint i = 0; i < totals->functions->len; i++) {
        divide_estimate(&((PlFunctionTotal *)totals->functions->pdata[i])->total, host->factor);
        divide_estimate(&((PlFunctionTotal *)totals->functions->pdata[i])->own, host->factor);
    }
    for (guint i = 0; i < totals->arcs->len; i++)
        divide_estimate(&((PlArcTotal *)totals->arcs->pdata[i])->total, host->factor);
    totals->reference_loop = NAN;
}
