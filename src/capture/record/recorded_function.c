#include "capture/record/recorded_function.h"

#include "capture/record/metric_names.h"
#include "data/profile/guess.h"

#include <math.h>

/* Past this an enum is a set of flags or garbage, and further values are missing. */
enum { MOST_LABELS = 512, MOST_LABEL_KEYS = 1 << 16 };

typedef struct {
    guint64 key, column;
    double value;
} Label;

static guint label_hash(gconstpointer data)
{
    const Label *label = data;
    return g_int64_hash(&label->key) * 31 + label->column;
}

static gboolean label_equal(gconstpointer left, gconstpointer right)
{
    const Label *a = left, *b = right;
    return a->key == b->key && a->column == b->column;
}

PlRecordedFunction *pl_recorded_function_new(gint64 id, const char *name)
{
    PlRecordedFunction *recorded = g_new0(PlRecordedFunction, 1);
    recorded->stored = pl_stored_function_new(id, name);
    recorded->counts_changed = TRUE;
    return recorded;
}

void pl_recorded_function_open(PlRecordedFunction *recorded, guint32 metrics,
                               const PlCalibration *calibration, guint64 keep, PlWriter *writer)
{
    if (recorded->kept)
        return;
    recorded->kept = pl_priority_sample_new(recorded->stored, keep, writer);
    recorded->positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    recorded->labels = g_hash_table_new_full(label_hash, label_equal, g_free, NULL);
    recorded->row = g_array_new(FALSE, FALSE, sizeof(double));
    for (PlMetric metric = 0; metric < PL_METRIC_COUNT; metric++) {
        if (!(metrics & PL_METRIC_BIT(metric)))
            continue;
        guint position = pl_recorded_function_column(recorded, pl_metric_name(metric), PL_ROLE_METRIC);
        PlStoredColumn *column = recorded->stored->columns->pdata[position];
        column->descriptor.resolution = pl_calibration_resolution(calibration, metric);
        if (calibration->is_simulated && metric == PL_METRIC_INSTRUCTIONS)
            column->descriptor.quantity = PL_QUANTITY_WALL_TIME;
    }
    recorded->caller_column = pl_recorded_function_column(recorded, "caller", PL_ROLE_CALLER);
    recorded->reference_loop_column =
        pl_recorded_function_column(recorded, PL_REFERENCE_LOOP, PL_ROLE_REFERENCE_LOOP);
}

void pl_recorded_function_free(PlRecordedFunction *recorded)
{
    g_clear_pointer(&recorded->kept, pl_priority_sample_free);
    pl_stored_function_free(recorded->stored);
    g_clear_pointer(&recorded->positions, g_hash_table_unref);
    g_clear_pointer(&recorded->labels, g_hash_table_unref);
    g_clear_pointer(&recorded->named_columns, g_array_unref);
    g_clear_pointer(&recorded->row, g_array_unref);
    g_clear_pointer(&recorded->early_calls, g_ptr_array_unref);
    g_free(recorded);
}

guint pl_recorded_function_column(PlRecordedFunction *recorded, const char *name, PlRole role)
{
    g_autofree char *key = pl_stored_column_key(name, role);
    gpointer position;
    if (g_hash_table_lookup_extended(recorded->positions, key, NULL, &position))
        return GPOINTER_TO_UINT(position);
    double missing = NAN;
    g_hash_table_insert(recorded->positions, g_steal_pointer(&key), GUINT_TO_POINTER(recorded->row->len));
    g_array_append_val(recorded->row, missing);
    PlDescriptor descriptor = pl_guess_recorded(name, role);
    pl_stored_function_add_column(recorded->stored, name, &descriptor);
    recorded->unread_columns++;
    recorded->columns_changed = TRUE;
    return recorded->row->len - 1;
}

gboolean pl_recorded_function_find_label(const PlRecordedFunction *recorded, guint column, guint64 key,
                                         double *value)
{
    const Label *label = g_hash_table_lookup(recorded->labels, &(Label){ key, column, 0 });
    *value = label ? label->value : NAN;
    return label || g_hash_table_size(recorded->labels) == MOST_LABEL_KEYS;
}

double pl_recorded_function_add_label(PlRecordedFunction *recorded, guint column, guint64 key,
                                      const char *text)
{
    GPtrArray *labels = ((PlStoredColumn *)recorded->stored->columns->pdata[column])->labels;
    Label label = { key, column, NAN };
    guint index;
    if (text && g_ptr_array_find_with_equal_func(labels, text, g_str_equal, &index)) {
        label.value = index;
    } else if (text && labels->len < MOST_LABELS) {
        label.value = labels->len;
        g_ptr_array_add(labels, g_strdup(text));
        recorded->columns_changed = recorded->must_keep = TRUE;
    }
    g_hash_table_add(recorded->labels, g_memdup2(&label, sizeof label));
    return label.value;
}

void pl_recorded_function_begin_call(PlRecordedFunction *recorded)
{
    for (guint i = 0; i < recorded->row->len; i++)
        *pl_recorded_function_cell(recorded, i) = NAN;
}

void pl_recorded_function_end_call(PlRecordedFunction *recorded, PlCallStart start, guint32 weight, double ns)
{
    for (guint i = 0; recorded->unread_columns && i < recorded->row->len; i++) {
        PlStoredColumn *column = recorded->stored->columns->pdata[i];
        double value = *pl_recorded_function_cell(recorded, i);
        /* Most functions read nothing, which is no feature worth listing. */
        if (!column->was_read && !isnan(value) && (value != 0 || !i || i != recorded->bytes_read_column)) {
            column->was_read = recorded->columns_changed = TRUE;
            column->is_written = FALSE;
            recorded->unread_columns--;
        }
    }
    pl_priority_sample_offer(
        recorded->kept,
        &(PlOffer){ start, weight, ns, pl_recorded_function_cell(recorded, 0), recorded->must_keep });
    recorded->must_keep = FALSE;
    recorded->counts_changed = TRUE;
}

void pl_recorded_function_flush(PlRecordedFunction *recorded, PlWriter *writer)
{
    if (!recorded->counts_changed)
        return;
    PlStoredFunction own = *recorded->stored;
    own.calls -= recorded->closed.calls;
    own.measured -= recorded->closed.measured;
    own.total_ns = own.calls && own.measured ? fmax(own.total_ns - recorded->closed.ns, 0) : 0;
    pl_writer_put_counts(writer, &own);
    if (recorded->kept)
        pl_priority_sample_flush(recorded->kept);
    recorded->counts_changed = FALSE;
    if (recorded->columns_changed && (recorded->stored->calls || recorded->stored->measured)) {
        pl_writer_put_columns(writer, recorded->stored);
        recorded->columns_changed = FALSE;
    }
}

void pl_recorded_function_begin_interval(PlRecordedFunction *recorded)
{
    const PlStoredFunction *stored = recorded->stored;
    recorded->closed = (PlCallTotal){ stored->calls, stored->measured, stored->total_ns };
    recorded->counts_changed = recorded->columns_changed = TRUE;
    if (!recorded->kept)
        return;
    pl_priority_sample_empty(recorded->kept);
    g_clear_pointer(&recorded->early_calls, g_ptr_array_unref);
    g_hash_table_remove_all(recorded->labels);
    recorded->unread_columns = stored->columns->len;
    for (guint i = 0; i < stored->columns->len; i++) {
        PlStoredColumn *column = stored->columns->pdata[i];
        column->was_read = column->is_written = FALSE;
        column->labels_written = 0;
        g_ptr_array_set_size(column->labels, 0);
    }
}
