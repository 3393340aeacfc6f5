#include "data/profile/context.h"

#include "data/profile/guess.h"
#include "data/profile/label_index.h"

#include <math.h>

/* NAN unless all of @text is a number. */
static double number_of(const char *text)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    return *text && !*end && isfinite(number) ? number : NAN;
}

/* A file's name says nothing that its size does not, and would make each file a case. */
static gboolean names_file(const PlRun *run, const PlPair *feature)
{
    g_autofree char *size = g_strconcat("size(", feature->key, ")", NULL);
    return isnan(number_of(feature->value)) && pl_pairs_get(run->features, size);
}

static void add_run_columns(PlCalls *table, GHashTable *columns, const PlRun *run)
{
    for (guint i = 0; i < run->features->len; i++) {
        const PlPair *feature = &g_array_index(run->features, PlPair, i);
        PlColumn *column = g_hash_table_lookup(columns, feature->key);
        PlDescriptor descriptor = pl_guess_context(feature->key);
        if (names_file(run, feature))
            continue;
        if (!column)
            g_hash_table_insert(columns, feature->key,
                                column = pl_calls_add_column(table, feature->key, &descriptor));
        if (isnan(number_of(feature->value)))
            pl_column_make_labels(column);
    }
}

static void add_run_costs(PlCalls *table, const GPtrArray *runs)
{
    gboolean are_simulated = FALSE;
    for (guint row = 0; row < runs->len; row++)
        are_simulated |= ((const PlRun *)runs->pdata[row])->instructions > 0;
    PlColumn *clock = pl_calls_add_metric(table, are_simulated ? "instructions" : "time", NULL);
    PlColumn *cpu = are_simulated ? NULL : pl_calls_add_metric(table, "cpu", NULL);
    clock->descriptor.quantity = PL_QUANTITY_WALL_TIME;
    for (guint row = 0; row < runs->len; row++) {
        const PlRun *run = runs->pdata[row];
        clock->values[row] = !are_simulated ? run->wall_ns : run->instructions ? run->instructions : NAN;
        if (cpu)
            cpu->values[row] = run->cpu_ns;
    }
}

PlCalls *pl_runs_table(GPtrArray *runs)
{
    PlCalls *table = pl_calls_new("", runs->len);
    table->is_program = TRUE;
    table->runs = g_ptr_array_ref(runs);
    table->provenance = g_new(PlProvenance, runs->len);
    add_run_costs(table, runs);
    g_autoptr(GHashTable) columns = pl_columns_by_name(NULL);
    g_autoptr(PlLabelIndex) labels = pl_label_index_new();
    for (guint row = 0; row < runs->len; row++)
        add_run_columns(table, columns, runs->pdata[row]);
    for (guint row = 0; row < runs->len; row++) {
        const PlRun *run = runs->pdata[row];
        table->provenance[row] = (PlProvenance){ .run = row, .index = -1 };
        for (guint i = 0; i < run->features->len; i++) {
            const PlPair *feature = &g_array_index(run->features, PlPair, i);
            PlColumn *column = g_hash_table_lookup(columns, feature->key);
            if (column)
                column->values[row] = column->labels ? pl_label_index_value(labels, column, feature->value)
                                                     : number_of(feature->value);
        }
    }
    return table;
}

/* NULL if a field has the name already. */
static PlColumn *add_feature(PlCalls *calls, const char *name)
{
    PlDescriptor descriptor = pl_guess_context(name);
    return pl_column_find(calls->features, name) ? NULL : pl_calls_add_column(calls, name, &descriptor);
}

static void add_run_features(PlCalls *calls, const PlCalls *runs)
{
    for (guint i = 0; i < runs->features->len; i++) {
        const PlColumn *of_runs = runs->features->pdata[i];
        size_t row = 0;
        while (row < calls->rows && isnan(of_runs->values[calls->provenance[row].run]))
            row++;
        PlColumn *column = row < calls->rows ? add_feature(calls, of_runs->name) : NULL;
        if (column && of_runs->labels) {
            column->descriptor.role = PL_ROLE_LABEL;
            column->labels = g_ptr_array_ref(of_runs->labels);
        }
        for (; column && row < calls->rows; row++)
            column->values[row] = of_runs->values[calls->provenance[row].run];
    }
}

void pl_add_context_features(PlCalls *calls, const PlCalls *callees, const PlCalls *runs)
{
    PlColumn *index = calls->rows && calls->provenance->index >= 0 ? add_feature(calls, PL_CALL_INDEX) : NULL;
    for (size_t row = 0; index && row < calls->rows; row++)
        index->values[row] = (double)calls->provenance[row].index;
    add_run_features(calls, runs);
    for (guint i = 0; i < callees->features->len; i++) {
        const PlColumn *counts = callees->features->pdata[i];
        g_autofree char *name = g_strconcat("calls(", counts->name, ")", NULL);
        PlColumn *column = counts->descriptor.role == PL_ROLE_CALLEE_CALLS ? add_feature(calls, name) : NULL;
        for (size_t row = 0; column && row < calls->rows; row++)
            column->values[row] = counts->values[row];
    }
}

char *pl_program_function(const PlRun *run)
{
    return g_strconcat("[", run->program, "]", NULL);
}

gboolean pl_names_program(const char *name)
{
    return *name == '[';
}

PlCalls *pl_runs_select(const PlCalls *runs, const char *function, const size_t *rows, size_t count)
{
    PlCalls bare = *runs;
    g_autoptr(GPtrArray) no_features = g_ptr_array_new();
    bare.features = no_features;
    bare.function = (char *)function;
    bare.total_calls = count;
    PlCalls *calls = pl_calls_select(&bare, rows, count);
    add_run_features(calls, runs);
    return calls;
}

void pl_add_program_calls(GPtrArray *all, const PlCalls *runs, const char *const *metrics)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < runs->rows; row++) {
        const PlRun *run = runs->runs->pdata[row];
        GArray *rows = g_hash_table_lookup(by_name, run->program);
        if (run->is_left_out || isnan(run->wall_ns))
            continue;
        if (!rows) {
            g_ptr_array_add(programs, rows = g_array_new(FALSE, FALSE, sizeof(size_t)));
            g_hash_table_insert(by_name, run->program, rows);
        }
        g_array_append_val(rows, row);
    }
    for (guint i = 0; i < programs->len; i++) {
        const GArray *rows = programs->pdata[i];
        g_autofree char *name = pl_program_function(runs->runs->pdata[g_array_index(rows, size_t, 0)]);
        g_autoptr(PlCalls) calls = pl_runs_select(runs, name, (const size_t *)rows->data, rows->len);
        for (guint k = calls->metrics->len; k--;)
            if (!g_strv_contains(metrics, ((PlColumn *)calls->metrics->pdata[k])->name))
                g_ptr_array_remove_index(calls->metrics, k);
        if (calls->metrics->len)
            g_ptr_array_add(all, g_steal_pointer(&calls));
    }
}

static gboolean takes_three_values(const PlColumn *column, size_t rows)
{
    double first = NAN, second = NAN;
    for (size_t row = 0; row < rows; row++) {
        double value = column->values[row];
        if (islessgreater(value, first) && islessgreater(value, second))
            return TRUE;
        second = islessgreater(value, first) ? value : second;
        first = isnan(first) ? value : first;
    }
    return FALSE;
}

gboolean pl_runs_differ(const PlCalls *calls)
{
    for (guint i = 0; i < calls->features->len; i++) {
        const PlColumn *feature = calls->features->pdata[i];
        if (feature->descriptor.is_per_run && takes_three_values(feature, calls->rows))
            return TRUE;
    }
    return FALSE;
}
