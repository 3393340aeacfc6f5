#include "analysis/diff/diff.h"

#include "analysis/diff/points.h"
#include "analysis/excess/trail.h"
#include "analysis/infer/core_speed.h"
#include "data/law/file_text.h"
#include "data/law/predict.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Crossings are sought up to this factor beyond the inputs compared, in steps of this ratio. */
static const double SEARCH_REACH = 100, SEARCH_STEP = 1.05;
static const double LEAST_CORRELATION = 0.5;
/* Once the laws show a rise, this many standard errors of the totals are enough to follow it by. */
static const double FOLLOWING_SCORE = 2;
/* A law that explains less may have changed only because the inputs that it lacks did. */
static const double WELL_EXPLAINED = 0.85;
enum { BISECTIONS = 40, MOST_SEARCH_STEPS = 2000 };

typedef struct {
    int old_case, new_case;
    double shift; /* The log of new over old; NAN unless both laws predict. */
    gboolean outside;
    double cost; /* By the new law. */
} Comparison;

/* The mean log of a mode's calls over its median, from the stored quantiles. */
static double log_skew(const PlSpread *spread)
{
    static const double weights[PL_SPREAD_LEVELS] = { 0.03, 0.12, 0.225, 0.225, 0.12, 0.03 };
    double sum = 0;
    for (int i = 0; i < PL_SPREAD_LEVELS && !spread->absolute; i++)
        sum += spread->quantiles[i] > -1 ? weights[i] * log1p(spread->quantiles[i]) : 0;
    return sum;
}

/* The log of the median or, if @mixed, of the geometric mean. A rare slow mode does not swamp that, and it is
 * the same whether a law gives a skewed cost as one mode or as several. Less than one unit counts as one. */
static double log_typical(const PlLaw *law, const PlCase *branch, PlRow row, gboolean mixed)
{
    double sum = 0, least = law->descriptor.may_be_negative ? G_MINFLOAT : 1;
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        double median = pl_formula_value(&component->formula, row);
        sum += component->probability * (isfinite(median) ? log(fmax(median, least)) : NAN);
        sum += mixed ? component->probability * log_skew(&component->spread) : 0;
    }
    return sum;
}

/* How far single calls lie from a case's formulas, as a log ratio. */
static double log_scatter(const PlCase *branch)
{
    double sum = 0;
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        sum += component->spread.absolute ? 0 : component->probability * log1p(component->spread.width);
    }
    return sum;
}

static Comparison compare_at(const PlLawPair *pair, PlRow row)
{
    Comparison result = { pl_law_find_case(pair->old, row), pl_law_find_case(pair->new, row), NAN, FALSE,
                          NAN };
    if (result.old_case < 0 || result.new_case < 0)
        return result;
    const PlCase *old = pair->old->cases->pdata[result.old_case],
                 *new = pair->new->cases->pdata[result.new_case];
    gboolean mixed = old->components->len > 1 || new->components->len > 1;
    result.cost = exp(log_typical(pair->new, new, row, mixed));
    result.shift = log_typical(pair->new, new, row, mixed) - log_typical(pair->old, old, row, mixed);
    result.outside = pl_first_unseen(pair->old, old, row) || pl_first_unseen(pair->new, new, row);
    return result;
}

/* The points of one part. */
typedef struct {
    const PlLawPair *pair;
    PlCalls *points;
    const Comparison *comparisons;
    GArray *rows; /* size_t */
} Members;

static size_t member(const Members *members, guint index)
{
    return g_array_index(members->rows, size_t, index);
}

static gboolean in_formulas(const PlCase *branch, const char *feature)
{
    for (guint i = 0; i < branch->components->len; i++) {
        if (pl_formula_names(&((const PlComponent *)branch->components->pdata[i])->formula, feature))
            return TRUE;
    }
    return FALSE;
}

static PlColumn *leading_feature(const Members *members, const char **name)
{
    guint count = members->rows->len;
    g_autofree double *xs = g_new(double, count);
    g_autofree double *shifts = g_new(double, count);
    PlColumn *leader = NULL;
    double best = LEAST_CORRELATION;
    for (guint i = 0; i < members->pair->features->len && count > 1; i++) {
        PlColumn *column = pl_column_find(members->points->features, members->pair->features->pdata[i]);
        if (!column || column->labels || g_hash_table_contains(members->pair->aliases, column->name))
            continue;
        Comparison first = members->comparisons[member(members, 0)];
        if (!in_formulas(members->pair->old->cases->pdata[first.old_case], column->name) &&
            !in_formulas(members->pair->new->cases->pdata[first.new_case], column->name))
            continue;
        for (guint j = 0; j < count; j++) {
            xs[j] = asinh(column->values[member(members, j)]);
            shifts[j] = members->comparisons[member(members, j)].shift;
        }
        double correlation = fabs(gsl_stats_correlation(xs, 1, shifts, 1, count));
        if (correlation > best) {
            best = correlation;
            leader = column;
            *name = members->pair->features->pdata[i];
        }
    }
    return leader;
}

static Comparison compare_with(const Members *members, size_t row, PlColumn *column, double x)
{
    column->values[row] = x;
    pl_points_copy_aliases(members->pair, members->points, row);
    return compare_at(members->pair, (PlRow){ members->points->features, row });
}

static void add_crossing(PlLawDiff *diff, const Members *members, size_t row, PlColumn *column,
                         PlInterval around, PlCrossing crossing)
{
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = sqrt(around.low * around.high);
        gboolean past = (compare_with(members, row, column, middle).shift < 0) == crossing.new_wins_above;
        *(past ? &around.high : &around.low) = middle;
    }
    Comparison there = compare_with(members, row, column, around.high);
    const PlDiffPart *part = &g_array_index(diff->parts, PlDiffPart, crossing.part);
    crossing.at = around.high;
    crossing.outside = there.outside;
    if (there.old_case == part->old_case && there.new_case == part->new_case)
        g_array_append_val(diff->crossings, crossing);
}

/* Moves one feature of the part's most typical point. A lead counts once it is half the tolerance. */
static void find_crossings(PlLawDiff *diff, const Members *members, size_t row, const char *feature,
                           double tolerance)
{
    PlColumn *column = pl_column_find(members->points->features, feature);
    if (!column || column->labels || isnan(column->values[row]) ||
        g_hash_table_contains(members->pair->aliases, feature))
        return;
    double original = column->values[row], low = INFINITY, high = 0, lead = 0, lead_at = 0;
    for (size_t i = 0; i < members->points->rows; i++) {
        low = column->values[i] > 0 ? fmin(low, column->values[i]) : low;
        high = fmax(high, column->values[i]);
    }
    double start = low >= 1 ? fmax(low / SEARCH_REACH, 1) : low / SEARCH_REACH;
    for (int step = 0; step < MOST_SEARCH_STEPS && start * pow(SEARCH_STEP, step) < high * SEARCH_REACH;
         step++) {
        double x = start * pow(SEARCH_STEP, step), shift = compare_with(members, row, column, x).shift;
        if (!(fabs(shift) > tolerance / 2))
            continue;
        if (lead * shift < 0)
            add_crossing(diff, members, row, column, (PlInterval){ lead_at, x },
                         (PlCrossing){
                             .part = diff->parts->len - 1, .feature = feature, .new_wins_above = shift < 0 });
        lead = shift;
        lead_at = x;
    }
    compare_with(members, row, column, original);
}

static void add_part(PlLawDiff *diff, const Members *members, double tolerance)
{
    const Comparison *all = members->comparisons;
    size_t least = member(members, 0), greatest = least, typical = least;
    double sum = 0, total = 0;
    for (guint i = 0; i < members->rows->len; i++) {
        size_t row = member(members, i);
        least = all[row].shift < all[least].shift ? row : least;
        greatest = all[row].shift > all[greatest].shift ? row : greatest;
        sum += members->points->weights[row] * all[row].shift;
        total += members->points->weights[row];
    }
    for (guint i = 0; i < members->rows->len; i++) {
        size_t row = member(members, i);
        typical = fabs(all[row].shift - sum / total) < fabs(all[typical].shift - sum / total) ? row : typical;
    }
    PlDiffPart part = { all[least].old_case,
                        all[least].new_case,
                        exp(sum / total),
                        exp(all[least].shift),
                        exp(all[greatest].shift),
                        NULL,
                        NAN,
                        NAN };
    const PlColumn *leader = leading_feature(members, &part.feature);
    if (leader) {
        part.least_at = leader->values[least];
        part.greatest_at = leader->values[greatest];
    }
    g_array_append_val(diff->parts, part);
    diff->least = fmin(diff->least, part.least);
    diff->greatest = fmax(diff->greatest, part.greatest);
    /* Loose fits of the same calls can disagree at their ends by about as much as the calls scatter. */
    double margin = fmax(tolerance, fmax(log_scatter(members->pair->old->cases->pdata[part.old_case]),
                                         log_scatter(members->pair->new->cases->pdata[part.new_case])));
    gboolean slower = log(part.ratio) > fmax(tolerance, margin / 2) || log(part.greatest) > margin;
    gboolean faster = log(part.ratio) < -fmax(tolerance, margin / 2) || log(part.least) < -margin;
    slower |= diff->change <= PL_CHANGE_MIXED;
    faster |= diff->change == PL_CHANGE_MIXED || diff->change == PL_CHANGE_FASTER;
    diff->change =
        slower ? (faster ? PL_CHANGE_MIXED : PL_CHANGE_SLOWER) : (faster ? PL_CHANGE_FASTER : PL_CHANGE_SAME);
    for (guint i = 0; i < members->pair->features->len && !members->pair->unrelated; i++)
        find_crossings(diff, members, typical, members->pair->features->pdata[i], margin);
}

static int compare_cases(gconstpointer left, gconstpointer right, gpointer data)
{
    const Comparison *a = (Comparison *)data + *(const size_t *)left,
                     *b = (Comparison *)data + *(const size_t *)right;
    return a->old_case != b->old_case ? a->old_case - b->old_case : a->new_case - b->new_case;
}

static void compare_points(PlLawDiff *diff, const PlLawPair *pair, PlCalls *points, double tolerance)
{
    g_autofree Comparison *comparisons = g_new(Comparison, points->rows);
    diff->outside = TRUE;
    for (size_t row = 0; row < points->rows; row++) {
        comparisons[row] = compare_at(pair, (PlRow){ points->features, row });
        diff->outside &= isnan(comparisons[row].shift) || comparisons[row].outside;
    }
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    double sum = 0, total = 0;
    for (size_t row = 0; row < points->rows; row++) {
        if (isnan(comparisons[row].shift) || comparisons[row].outside != diff->outside ||
            !(points->weights[row] > 0))
            continue;
        g_array_append_val(rows, row);
        sum += points->weights[row] * comparisons[row].shift;
        total += points->weights[row];
    }
    diff->outside &= rows->len > 0;
    diff->ratio = rows->len ? exp(sum / total) : NAN;
    g_array_sort_with_data(rows, compare_cases, comparisons);
    g_autoptr(GArray) part = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (guint i = 0; i < rows->len; i++) {
        const size_t *row = &g_array_index(rows, size_t, i);
        g_array_append_val(part, *row);
        if (i + 1 == rows->len || compare_cases(row, row + 1, comparisons) != 0) {
            add_part(diff, &(Members){ pair, points, comparisons, part }, tolerance);
            g_array_set_size(part, 0);
        }
    }
}

static PlCalls *find_points(const PlLawPair *pair, const PlCalls *old, const PlCalls *new)
{
    PlCalls *points = pl_points_of_calls(pair, new);
    points = points ? points : pl_points_of_calls(pair, old);
    return points || pair->unrelated ? points : pl_points_of_laws(pair);
}

static void compare_laws(PlLawDiff *diff, const PlCalls *old, const PlCalls *new, double tolerance)
{
    g_auto(PlLawPair) pair = pl_law_pair(diff->old->law, diff->new->law);
    g_autoptr(PlCalls) points = find_points(&pair, old, new);
    if (points && g_str_equal(pair.old->unit, pair.new->unit))
        compare_points(diff, &pair, points, tolerance);
    if (!diff->parts->len)
        diff->change = PL_CHANGE_UNKNOWN;
    else if (diff->change == PL_CHANGE_FASTER
                 ? log(diff->ratio) > tolerance
                 : diff->change == PL_CHANGE_SLOWER && log(diff->ratio) < -tolerance)
        diff->change = PL_CHANGE_MIXED;
}

/* The mean of what the new law of @pair gives at @points, less @old_part of what the old one does. */
static double mean_excess(const PlLawPair *pair, const PlCalls *points, double old_part)
{
    double sum = 0, total = 0;
    for (size_t row = 0; points && row < points->rows; row++) {
        Comparison there = compare_at(pair, (PlRow){ points->features, row });
        sum +=
            isnan(there.shift) ? 0 : points->weights[row] * there.cost * (1 - old_part * exp(-there.shift));
        total += isnan(there.shift) ? 0 : points->weights[row];
    }
    return sum / total;
}

/* A law with no counterpart has all its cost as excess. */
static double excess_by_laws(const PlLawDiff *diff, const PlCalls *old, const PlCalls *new)
{
    const PlLaw *latest = (diff->new ? diff->new : diff->old)->law;
    g_auto(PlLawPair) pair = pl_law_pair(diff->old ? diff->old->law : latest, latest);
    g_autoptr(PlCalls) points = find_points(&pair, old, new);
    return (diff->new ? 1 : -1) * (double)MAX(latest->total_calls, 1) *
           mean_excess(&pair, points, diff->old && diff->new);
}

static void find_cause(PlLawDiff *diff, const PlComparison *comparison, const PlFunctionExcess *function)
{
    if (diff->change > PL_CHANGE_MIXED || !function || !function->new ||
        !pl_is_noticeable(comparison, function->total))
        return;
    g_auto(PlTrail) trail = pl_follow_excess(comparison, function->new, FOLLOWING_SCORE);
    if (!trail.excess)
        return;
    diff->cause = trail.arcs->len ? ((const PlArcTotal *)trail.arcs->pdata[trail.arcs->len - 1])->callee
                                  : function->new;
    const PlArcTotal *old = trail.repeated ? pl_old_arc(comparison, trail.repeated) : NULL;
    if (old && old->caller->is_counted && trail.repeated->caller->is_counted) {
        diff->repeated = trail.repeated;
        diff->repeats = trail.repeated->calls / trail.repeated->caller->calls;
        diff->old_repeats = old->calls / old->caller->calls;
    }
}

static void find_excess(PlLawDiff *diff, const GPtrArray *comparisons, GHashTable *old_calls,
                        GHashTable *new_calls)
{
    const PlContract *either = diff->new ? diff->new : diff->old;
    const char *name = either->law->function;
    const PlComparison *comparison = pl_comparison_of(comparisons, either->law->metric);
    const PlFunctionExcess *function =
        comparison && comparison->new->is_whole ? pl_excess_named(comparison, name) : NULL;
    if (either->kind != PL_CONTRACT_LAW)
        return;
    diff->excess = function && !comparison->other_input
                       ? function->total.value
                       : excess_by_laws(diff, g_hash_table_lookup(old_calls, name),
                                        g_hash_table_lookup(new_calls, name));
    if (comparison)
        find_cause(diff, comparison, pl_excess_named(comparison, name));
    /* For other inputs, a callee is expected to have as many calls as it has, so more of them move no own
     * cost. */
    gboolean is_cause = function && comparison->other_input && diff->cause && diff->cause == function->new;
    diff->is_minor = function && either->law->calls && !pl_own_cost_moved(comparison, function) && !is_cause;
}

/* Whether the laws of a function differ by a noticeable part of the job, and by more than a machine would
 * cause. */
static gboolean laws_show_change(const PlLawDiff *diff, const PlComparison *comparison)
{
    if (!diff->parts->len || diff->change == PL_CHANGE_SAME ||
        !(diff->old->law->explained >= WELL_EXPLAINED && diff->new->law->explained >= WELL_EXPLAINED))
        return FALSE;
    PlMachine machine = comparison->machine;
    double shift = log(diff->ratio), lead = fabs(shift) - fmax(copysign(1, shift) * log(machine.speed), 0);
    return lead > PL_CLEAR_SCORE * hypot(machine.own_variation, machine.speed_error) &&
           pl_is_noticeable(comparison, (PlExcess){ .value = diff->excess / comparison->new->commands });
}

/* @changed has the PlLawDiff of each function whose laws show a change. */
static gboolean callee_holds_most(const PlLawDiff *diff, const PlFunctionTotal *function, GHashTable *changed)
{
    for (guint i = 0; i < function->callees->len; i++) {
        const PlArcTotal *arc = function->callees->pdata[i];
        const PlLawDiff *callee = g_hash_table_lookup(changed, arc->callee);
        if (callee && arc->callee->total.value < function->total.value &&
            callee->excess * arc->total.value / arc->callee->total.value / diff->excess > 0.5)
            return TRUE;
    }
    return FALSE;
}

/* The totals of other inputs rest on the laws and on samples too, so laws of many calls can show what they
 * miss. */
static void raise_changed_laws(GPtrArray *diffs, const PlComparison *comparison)
{
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < diffs->len; i++) {
        PlLawDiff *diff = diffs->pdata[i];
        PlFunctionTotal *function = diff->new &&g_str_equal(diff->new->law->metric, comparison->new->metric)
                                        ? pl_totals_find(comparison->new, diff->new->law->function)
                                        : NULL;
        if (function && laws_show_change(diff, comparison))
            g_hash_table_insert(changed, function, diff);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, changed);
    for (gpointer function, diff; g_hash_table_iter_next(&each, &function, &diff);)
        ((PlLawDiff *)diff)->is_minor &= callee_holds_most(diff, function, changed);
}

static void diff_free(gpointer data)
{
    PlLawDiff *diff = data;
    g_array_unref(diff->parts);
    g_array_unref(diff->crossings);
    g_free(diff);
}

static PlLawDiff *add_diff(GPtrArray *diffs, const PlContract *old, const PlContract *new)
{
    PlLawDiff *diff = g_new(PlLawDiff, 1);
    *diff = (PlLawDiff){
        .old = old, .new = new, .ratio = NAN, .least = NAN, .greatest = NAN, .core_ratio = NAN, .excess = NAN
    };
    diff->change = !old ? PL_CHANGE_ADDED : !new ? PL_CHANGE_REMOVED : PL_CHANGE_SAME;
    diff->parts = g_array_new(FALSE, FALSE, sizeof(PlDiffPart));
    diff->crossings = g_array_new(FALSE, FALSE, sizeof(PlCrossing));
    g_ptr_array_add(diffs, diff);
    return diff;
}

static void suspect_core(PlLawDiff *diff)
{
    double ratio = diff->new->law->reference_loop / diff->old->law->reference_loop;
    if ((diff->change == PL_CHANGE_SLOWER && pl_speed_may_explain(ratio, diff->greatest)) ||
        (diff->change == PL_CHANGE_FASTER && pl_speed_may_explain(ratio, diff->least)))
        diff->core_ratio = ratio;
}

/* Those that cost more, then less, then those that cannot be told, and last the same. */
static int group_of(const PlLawDiff *diff)
{
    return diff->change == PL_CHANGE_SAME                             ? 3
           : diff->change == PL_CHANGE_UNKNOWN || isnan(diff->excess) ? 2
                                                                      : diff->excess < 0;
}

static int worst_first(gconstpointer left, gconstpointer right)
{
    const PlLawDiff *a = *(PlLawDiff *const *)left, *b = *(PlLawDiff *const *)right;
    const PlLaw *first = (a->new ? a->new : a->old)->law, *second = (b->new ? b->new : b->old)->law;
    int order = group_of(a) != group_of(b) ? group_of(a) - group_of(b) : g_strcmp0(second->unit, first->unit);
    return order ? order
                 : (fmax(fabs(a->excess), 0) < fmax(fabs(b->excess), 0)) -
                       (fmax(fabs(a->excess), 0) > fmax(fabs(b->excess), 0));
}

GPtrArray *pl_diff(PlVersion old, PlVersion new, const GPtrArray *comparisons, double tolerance)
{
    GPtrArray *diffs = g_ptr_array_new_with_free_func(diff_free);
    g_autoptr(GHashTable) old_calls = pl_calls_by_function(old.functions);
    g_autoptr(GHashTable) new_calls = pl_calls_by_function(new.functions);
    g_autoptr(GHashTable) unpaired = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < new.contracts->len; i++)
        g_hash_table_insert(unpaired, pl_contract_title(new.contracts->pdata[i]), new.contracts->pdata[i]);
    for (guint i = 0; i < old.contracts->len; i++) {
        g_autofree char *title = pl_contract_title(old.contracts->pdata[i]);
        PlLawDiff *diff = add_diff(diffs, old.contracts->pdata[i], g_hash_table_lookup(unpaired, title));
        g_hash_table_remove(unpaired, title);
        if (diff->new && diff->new->kind == PL_CONTRACT_LAW) {
            const char *function = diff->new->law->function;
            compare_laws(diff, g_hash_table_lookup(old_calls, function),
                         g_hash_table_lookup(new_calls, function), log1p(tolerance));
            suspect_core(diff);
        }
    }
    for (guint i = 0; i < new.contracts->len; i++) {
        g_autofree char *title = pl_contract_title(new.contracts->pdata[i]);
        if (g_hash_table_remove(unpaired, title))
            add_diff(diffs, NULL, new.contracts->pdata[i]);
    }
    for (guint i = 0; i < diffs->len; i++)
        find_excess(diffs->pdata[i], comparisons, old_calls, new_calls);
    for (guint i = 0; comparisons && i < comparisons->len; i++)
        if (((const PlComparison *)comparisons->pdata[i])->other_input)
            raise_changed_laws(diffs, comparisons->pdata[i]);
    g_ptr_array_sort(diffs, worst_first);
    return diffs;
}

const char *pl_change_name(PlChange change)
{
    static const char *const names[] = {
        [PL_CHANGE_SLOWER] = "slower",   [PL_CHANGE_MIXED] = "mixed", [PL_CHANGE_FASTER] = "faster",
        [PL_CHANGE_UNKNOWN] = "unknown", [PL_CHANGE_ADDED] = "added", [PL_CHANGE_REMOVED] = "removed",
        [PL_CHANGE_SAME] = "same",
    };
    return names[change];
}
