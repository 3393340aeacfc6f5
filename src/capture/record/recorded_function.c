#include "capture/record/recorded_function.h"

#include "data/profile/calls.h"
#include "data/profile/metric.h"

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

PlSubject *pl_subject_new(gint64 id, const char *name)
{
    PlSubject *subject = g_new0(PlSubject, 1);
    subject->stored = pl_stored_function_new(id, name);
    subject->counts_changed = TRUE;
    return subject;
}

void pl_subject_open(PlSubject *subject, guint32 metrics, guint64 keep, PlWriter *writer)
{
    if (subject->keeper)
        return;
    subject->keeper = pl_keeper_new(subject->stored, keep, writer);
    subject->positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    subject->labels = g_hash_table_new_full(label_hash, label_equal, g_free, NULL);
    subject->row = g_array_new(FALSE, FALSE, sizeof(double));
    for (PlMetric metric = 0; metric < PL_METRIC_COUNT; metric++)
        if (metrics & PL_METRIC_BIT(metric))
            pl_subject_column(subject, pl_metric_name(metric), PL_ROLE_METRIC);
    subject->caller_column = pl_subject_column(subject, "caller", PL_ROLE_CALLER);
    subject->yardstick_column = pl_subject_column(subject, PL_YARDSTICK, PL_ROLE_YARDSTICK);
}

void pl_subject_free(PlSubject *subject)
{
    g_clear_pointer(&subject->keeper, pl_keeper_free);
    pl_stored_function_free(subject->stored);
    g_clear_pointer(&subject->positions, g_hash_table_unref);
    g_clear_pointer(&subject->labels, g_hash_table_unref);
    g_clear_pointer(&subject->row, g_array_unref);
    g_clear_pointer(&subject->early_calls, g_ptr_array_unref);
    g_free(subject);
}

guint pl_subject_column(PlSubject *subject, const char *name, PlRole role)
{
    /* A number and a label cannot share a name, so they share a key. */
    g_autofree char *key = g_strdup_printf("%d%s", role == PL_ROLE_LABEL ? PL_ROLE_NUMBER : role, name);
    gpointer position;
    if (g_hash_table_lookup_extended(subject->positions, key, NULL, &position))
        return GPOINTER_TO_UINT(position);
    double missing = NAN;
    g_hash_table_insert(subject->positions, g_steal_pointer(&key), GUINT_TO_POINTER(subject->row->len));
    g_array_append_val(subject->row, missing);
    pl_stored_function_add_column(subject->stored, name, role);
    subject->unread_columns++;
    subject->columns_changed = TRUE;
    return subject->row->len - 1;
}

gboolean pl_subject_find_label(const PlSubject *subject, guint column, guint64 key, double *value)
{
    const Label *label = g_hash_table_lookup(subject->labels, &(Label){ key, column, 0 });
    *value = label ? label->value : NAN;
    return label || g_hash_table_size(subject->labels) == MOST_LABEL_KEYS;
}

double pl_subject_add_label(PlSubject *subject, guint column, guint64 key, const char *text)
{
    GPtrArray *labels = ((PlStoredColumn *)subject->stored->columns->pdata[column])->labels;
    Label label = { key, column, NAN };
    guint index;
    if (text && g_ptr_array_find_with_equal_func(labels, text, g_str_equal, &index)) {
        label.value = index;
    } else if (text && labels->len < MOST_LABELS) {
        label.value = labels->len;
        g_ptr_array_add(labels, g_strdup(text));
        subject->columns_changed = subject->must_keep = TRUE;
    }
    g_hash_table_add(subject->labels, g_memdup2(&label, sizeof label));
    return label.value;
}

void pl_subject_begin_call(PlSubject *subject)
{
    for (guint i = 0; i < subject->row->len; i++)
        *pl_subject_cell(subject, i) = NAN;
}

void pl_subject_end_call(PlSubject *subject, guint64 start_ns, guint32 weight, double ns)
{
    for (guint i = 0; subject->unread_columns && i < subject->row->len; i++) {
        PlStoredColumn *column = subject->stored->columns->pdata[i];
        if (!column->was_read && !isnan(*pl_subject_cell(subject, i))) {
            column->was_read = subject->columns_changed = TRUE;
            column->is_written = FALSE;
            subject->unread_columns--;
        }
    }
    pl_keeper_offer(subject->keeper,
                    &(PlOffer){ start_ns, weight, ns, pl_subject_cell(subject, 0), subject->must_keep });
    subject->must_keep = FALSE;
    subject->counts_changed = TRUE;
}

void pl_subject_flush(PlSubject *subject, PlWriter *writer)
{
    if (!subject->counts_changed)
        return;
    pl_writer_put_counts(writer, subject->stored);
    if (subject->keeper)
        pl_keeper_flush(subject->keeper);
    subject->counts_changed = FALSE;
    if (subject->columns_changed && (subject->stored->calls || subject->stored->measured)) {
        pl_writer_put_columns(writer, subject->stored);
        subject->columns_changed = FALSE;
    }
}
