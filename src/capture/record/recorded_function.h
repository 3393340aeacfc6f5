/* recorded_function.h: one function of the profile while it is being recorded. All code of one name shares
 * it. */
#pragma once

#include "capture/record/calibration.h"
#include "capture/record/priority_sample.h"

typedef struct {
    guint64 calls, measured;
    double ns;
} PlCallTotal;

typedef struct {
    PlStoredFunction *stored; /**< Its counts are those of the whole recording. */
    PlCallTotal closed;       /**< The part of them that is in earlier profiles; see rotation.h. */
    PlPrioritySample *kept;
    GHashTable *positions; /**< A column's position, by its role and name. */
    GHashTable *labels;    /**< A label's value, by its column's position and a number that stands for it. */
    GArray *named_columns; /**< See named_features.c. NULL if there are none. */
    GArray *row;           /**< double: the call in hand. */
    guint caller_column, speed_column, reference_loop_column;
    guint result_column, bytes_read_column, touched_column; /**< 0 if there is none. */
    guint64 samples;        /**< in its own code, or in a library that it called */
    guint unread_columns;   /**< Columns that no call has had a value for yet. */
    GPtrArray *early_calls; /**< See early_calls.h. NULL if there are none. */
    gboolean must_keep;     /**< the call in hand, as for a new label */
    gboolean has_features, has_too_many_names;
    gboolean counts_changed, columns_changed;
} PlRecordedFunction;

PlRecordedFunction *pl_recorded_function_new(gint64 id, const char *name);
void pl_recorded_function_free(PlRecordedFunction *recorded);

/** Makes it ready for columns and calls, which most functions never get. Its first columns are those of
 * @metrics, in their order. Does nothing a second time. */
void pl_recorded_function_open(PlRecordedFunction *recorded, guint32 metrics,
                               const PlCalibration *calibration, guint64 keep, PlWriter *writer);

/** The position of a column, which is added if need be. */
guint pl_recorded_function_column(PlRecordedFunction *recorded, const char *name, PlRole role);

/** Whether @key has been given a label in @column; if so, sets @value, to NAN for one that stands for
 * nothing. */
gboolean pl_recorded_function_find_label(const PlRecordedFunction *recorded, guint column, guint64 key,
                                         double *value);
/** Gives @key the label @text, which may be NULL, and returns its value. */
double pl_recorded_function_add_label(PlRecordedFunction *recorded, guint column, guint64 key,
                                      const char *text);

/** Starts a call in which every value is missing. */
void pl_recorded_function_begin_call(PlRecordedFunction *recorded);

static inline double *pl_recorded_function_cell(const PlRecordedFunction *recorded, guint column)
{
    return &g_array_index(recorded->row, double, column);
}

void pl_recorded_function_end_call(PlRecordedFunction *recorded, PlCallStart start, guint32 weight,
                                   double ns);

/** Writes what has changed. */
void pl_recorded_function_flush(PlRecordedFunction *recorded, PlWriter *writer);

/** Forgets its calls and labels, which are in a profile that has been closed. It keeps its columns. */
void pl_recorded_function_begin_interval(PlRecordedFunction *recorded);
