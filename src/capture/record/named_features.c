#include "capture/record/named_features.h"

#include "capture/record/texts.h"
#include "data/profile/guess.h"

#define PERFLAW_DISABLE
#include <math.h>
#include <perflaw.h>
#include <string.h>

enum { MOST_COLUMNS = 512, NO_COLUMN = G_MAXINT };

typedef struct {
    guint32 name, column;
    gboolean is_label;
} NamedColumn;

static guint add_column(PlRecording *recording, PlRecordedFunction *recorded, const PlAttached *feature)
{
    if (recorded->has_too_many_names)
        return NO_COLUMN;
    g_autofree char *text = pl_recording_text(recording, feature->name);
    if (!text)
        return NO_COLUMN;
    if (MAX(recorded->row->len, recorded->named_columns->len) >= MOST_COLUMNS) {
        recorded->has_too_many_names = TRUE;
        pl_recording_note(recording, recorded->stored->name,
                          "%s has features of more than %d names, and the later ones are left out; put what "
                          "varies in a feature's value, not in its name",
                          recorded->stored->name, MOST_COLUMNS);
        return NO_COLUMN;
    }
    if (g_str_equal(text, PERFLAW_TURNS_))
        return pl_recorded_function_column(recorded, "loop_turns", PL_ROLE_METRIC);
    g_autofree char *name = pl_feature_name_apart(text);
    return pl_recorded_function_column(recorded, name, feature->is_label ? PL_ROLE_LABEL : PL_ROLE_NUMBER);
}

/* A function's calls mostly give the same names in the same order, so the search starts at @next, which then
 * moves past the one found. */
static const NamedColumn *column_of(PlRecording *recording, PlRecordedFunction *recorded,
                                    const PlAttached *feature, guint *next)
{
    GArray *known = recorded->named_columns;
    for (guint tries = 0; tries < known->len; tries++) {
        *next = *next < known->len ? *next : 0;
        const NamedColumn *named = &g_array_index(known, NamedColumn, (*next)++);
        if (named->name == feature->name)
            return named;
    }
    guint column = add_column(recording, recorded, feature);
    if (column == NO_COLUMN)
        return NULL;
    const PlStoredColumn *stored = recorded->stored->columns->pdata[column];
    NamedColumn named = { feature->name, column, stored->descriptor.role == PL_ROLE_LABEL };
    *next = g_array_append_val(known, named)->len;
    return &g_array_index(known, NamedColumn, *next - 1);
}

static double value_of(const PlRecording *recording, PlRecordedFunction *recorded, guint column,
                       const PlAttached *feature)
{
    /* Negative keys keep clear of the values of an enum that has the same name. */
    guint64 key = ~feature->value << 32;
    double value;
    if (!feature->is_label) {
        memcpy(&value, &feature->value, sizeof value);
        return isfinite(value) ? value : NAN;
    }
    if (pl_recorded_function_find_label(recorded, column, key | feature->value, &value))
        return value;
    g_autofree char *text = pl_recording_text(recording, feature->value);
    return pl_recorded_function_add_label(recorded, column, key | feature->value, text);
}

void pl_named_take_features(PlRecording *recording, PlRecordedFunction *recorded, const PlAttached *features,
                            guint count)
{
    if (!recorded->named_columns)
        recorded->named_columns = g_array_new(FALSE, FALSE, sizeof(NamedColumn));
    guint next = 0;
    for (const PlAttached *feature = features; feature < features + count; feature++) {
        const NamedColumn *named = column_of(recording, recorded, feature, &next);
        if (named && named->is_label == (feature->is_label != 0))
            *pl_recorded_function_cell(recorded, named->column) =
                value_of(recording, recorded, named->column, feature);
    }
}
