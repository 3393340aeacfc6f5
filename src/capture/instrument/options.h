/* options.h: what the user asks of `perflaw instrument`. */
#pragma once

#include <glib.h>

typedef struct {
    const char *const *patterns;
    gboolean marks_loops;
    gboolean wants_colour; /**< in the compiler's diagnostics */
    void (*warn)(const char *text);
} PlInstrumentOptions;
