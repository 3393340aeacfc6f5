/* rotation_options.h: what the user asks of a recording that is closed and begun anew at intervals. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 interval_us;
    guint most_profiles; /**< The oldest are removed to keep to this; G_MAXUINT keeps all. */
    /* These may be NULL. They run on the thread that takes in the calls, so they must return at once. */
    /** The whole profile of an interval, the last one included, now has this name. */
    void (*closed)(const char *path, gpointer data);
    /** Whether a profile past the limit must stay for now. It is asked again after each interval. */
    gboolean (*is_held)(const char *path, gpointer data);
    gpointer data;
} PlRotationOptions;
