#include "cli/predict_table.h"

#include "base/error.h"
#include "base/names.h"
#include "base/short_names.h"
#include "cli/cli.h"
#include "data/import/raw_table.h"
#include "data/import/table.h"
#include "data/law/predict.h"
#include "present/terminal/prediction.h"

#include <math.h>
#include <stdio.h>

#define FUNCTION_TITLE "function"

typedef struct {
    PlRawTable *table;
    const GArray *levels;
    double *predictions;
    size_t predicted, outside;
    const char *absent; /* A feature that a row needed and that has no column. */
} Job;

/* Where a law's feature stands in the table. */
typedef struct {
    const char *feature;
    int column;
    gboolean is_label;
} Source;

static GArray *find_sources(const PlRawTable *table, const PlLaw *law)
{
    g_autoptr(GPtrArray) features = pl_law_features(law);
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(Source));
    for (guint i = 0; i < features->len; i++) {
        const char *feature = features->pdata[i];
        Source source = { feature, pl_raw_table_column(table, feature), pl_law_has_labels(law, feature) };
        g_array_append_val(sources, source);
    }
    return sources;
}

static gboolean read_cell(Job *job, size_t row, Source source, PlCalls *call, GError **error)
{
    const char *text = pl_raw_table_text(job->table, row, source.column);
    double number = NAN;
    if (!source.is_label && !pl_raw_table_number(job->table, row, source.column, &number, error))
        return FALSE;
    PlColumn *column = pl_column_find(call->features, source.feature);
    /* Each new label is sought among those kept. */
    if (column && column->labels)
        g_ptr_array_set_size(column->labels, 0);
    if (text || column)
        pl_calls_set_feature(call, 0, source.feature, source.is_label ? text : NULL,
                             isfinite(number) ? number : NAN);
    if (source.column < 0)
        job->absent = source.feature;
    return TRUE;
}

/* From each function's name to its rows (a GArray of size_t). With no column of names, all are @only's. */
static GHashTable *group_rows(const PlRawTable *table, int function_column, const char *only)
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (size_t row = 0; row < pl_raw_table_rows(table); row++) {
        const char *function = function_column < 0 ? only : pl_raw_table_text(table, row, function_column);
        function = function ? function : PL_TABLE_FUNCTION;
        GArray *rows = g_hash_table_lookup(groups, function);
        if (!rows)
            g_hash_table_insert(groups, (char *)function, rows = g_array_new(FALSE, FALSE, sizeof(size_t)));
        g_array_append_val(rows, row);
    }
    return groups;
}

static void add_group_to(GHashTable *groups, const char *from, char *to)
{
    GArray *rows = g_hash_table_lookup(groups, from), *others = g_hash_table_lookup(groups, to);
    if (!others)
        g_hash_table_insert(groups, to, g_array_copy(rows));
    else if (others != rows)
        g_array_append_vals(others, rows->data, rows->len);
}

/* The table may have a short name for the law file's full one, or the other way round. */
static void join_groups_by_short_name(GHashTable *groups, const GPtrArray *laws)
{
    g_autoptr(GPtrArray) of_laws = g_ptr_array_new(), of_table = g_ptr_array_new();
    for (guint i = 0; i < laws->len; i++)
        g_ptr_array_add(of_laws, ((PlLaw *)laws->pdata[i])->function);
    GHashTableIter each;
    g_hash_table_iter_init(&each, groups);
    for (gpointer name; g_hash_table_iter_next(&each, &name, NULL);)
        g_ptr_array_add(of_table, name);
    for (guint i = 0; i < of_table->len; i++) {
        g_autoptr(GPtrArray) fitting = pl_full_names(of_table->pdata[i], of_laws);
        if (fitting->len == 1)
            add_group_to(groups, of_table->pdata[i], fitting->pdata[0]);
    }
    for (guint i = 0; i < of_laws->len; i++) {
        g_autoptr(GPtrArray) fitting = pl_full_names(of_laws->pdata[i], of_table);
        if (fitting->len == 1 && !pl_names_have(of_laws, fitting->pdata[0]))
            add_group_to(groups, fitting->pdata[0], of_laws->pdata[i]);
    }
}

static gboolean predict_rows(Job *job, const PlLaw *law, const GArray *rows, GError **error)
{
    g_autoptr(GArray) sources = find_sources(job->table, law);
    g_autoptr(PlCalls) call = pl_calls_new(law->function, 1);
    PlRow inputs = { call->features, 0 };
    for (guint place = 0; place < rows->len; place++) {
        size_t row = g_array_index(rows, size_t, place);
        for (guint i = 0; i < sources->len; i++) {
            if (!read_cell(job, row, g_array_index(sources, Source, i), call, error))
                return FALSE;
        }
        double *predictions = job->predictions + row * job->levels->len;
        for (guint i = 0; i < job->levels->len; i++)
            predictions[i] = pl_predict_quantile(law, inputs, g_array_index(job->levels, double, i));
        if (isfinite(predictions[0])) {
            job->predicted++;
            job->outside +=
                pl_first_unseen(law, law->cases->pdata[pl_law_find_case(law, inputs)], inputs) != NULL;
        }
    }
    return TRUE;
}

static gboolean print_predictions(const Job *job, const char *path, GError **error)
{
    size_t rows = pl_raw_table_rows(job->table);
    if (!job->predicted && job->absent)
        return pl_fail(error, "%s has no column called '%s', which the law needs", path, job->absent);
    if (!job->predicted)
        return pl_fail(error, "no row of %s has a function and features that the laws cover", path);
    g_auto(GStrv) titles = g_new0(char *, job->levels->len + 1);
    for (guint i = 0; i < job->levels->len; i++)
        titles[i] = pl_level_name(g_array_index(job->levels, double, i));
    g_autofree char *text = pl_raw_table_with_columns(job->table, titles, job->predictions, error);
    if (!text)
        return FALSE;
    fputs(text, stdout);
    if (job->absent)
        pl_cli_say("%s has no column called '%s', so that counts as missing", path, job->absent);
    if (job->predicted < rows)
        pl_cli_say("%zu of %zu rows have no prediction: no law or case covers them, or a feature is missing",
                   rows - job->predicted, rows);
    if (job->outside)
        pl_cli_say("%zu of %zu rows are outside the seen range, so their intervals are wider", job->outside,
                   rows);
    return TRUE;
}

gboolean pl_cli_predict_table(const GPtrArray *laws, const char *path, const GArray *levels, GError **error)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    g_ptr_array_add(titles, FUNCTION_TITLE);
    g_ptr_array_add(titles, ((PlLaw *)laws->pdata[0])->metric);
    for (guint i = 0; i < laws->len; i++)
        g_ptr_array_extend_and_steal(titles, pl_law_features(laws->pdata[i]));
    pl_names_drop_repeats(titles);
    g_autoptr(PlRawTable) table = pl_raw_table_load(path, titles, error);
    if (!table)
        return FALSE;
    int function_column = pl_raw_table_column(table, FUNCTION_TITLE);
    if (function_column < 0 && laws->len > 1)
        return pl_fail(
            error, "%s has no `function` column, and the laws are for several; name one after the law file",
            path);
    size_t count = pl_raw_table_rows(table) * levels->len;
    g_autofree double *predictions = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        predictions[i] = NAN;
    Job job = { .table = table, .levels = levels, .predictions = predictions };
    g_autoptr(GHashTable) groups = group_rows(table, function_column, ((PlLaw *)laws->pdata[0])->function);
    join_groups_by_short_name(groups, laws);
    for (guint i = 0; i < laws->len; i++) {
        const PlLaw *law = laws->pdata[i];
        const GArray *rows = g_hash_table_lookup(groups, law->function);
        if (rows && !predict_rows(&job, law, rows, error))
            return FALSE;
    }
    return print_predictions(&job, path, error);
}
