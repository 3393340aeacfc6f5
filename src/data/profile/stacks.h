/* stacks.h: call stacks and the time spent in each, as a tree of frames. */
#pragma once

#include "data/profile/profile.h"

/* Frames that stand for no function of the program. */
#define PL_FRAME_PROBES "[perflaw]"
#define PL_FRAME_TRUNCATED "[truncated]"

typedef struct PlStackFrame PlStackFrame;
struct PlStackFrame {
    const PlStackFrame *caller; /**< NULL for an outermost frame. */
    const char *function;       /**< Equal names are the same pointer. */
    const char *line;           /**< "file:line" that the frame was running, or NULL. */
    gboolean is_inlined;        /**< into its caller */
    PlCodeKind code;
    const char *library; /**< The file name of its library, or NULL. */
    guint index;
    /* Of the stack that ends here: */
    guint64 samples;
    double calls, ns;
};

/** The samples of one stack in one run. */
typedef struct {
    const PlStackFrame *frame;
    guint32 run; /**< As in PlRunTotal. */
    guint64 samples;
} PlRunSamples;

typedef struct {
    GPtrArray *frames; /**< PlStackFrame *, each after its caller. */
    GArray *by_run;    /**< PlRunSamples. A process that did not load the agent is in no run. */
    double period_ns;  /**< The processor time that a sample stands for; 0 if these are no samples. */
    guint stride; /**< The most that one sample was counted for, as the clock ran only part of the time. */
    guint64 lost;
    gboolean were_unasked;         /**< They were taken to correct the probes' times, and not for --sample. */
    gboolean are_of_whole_program; /**< No function was named, so code without probes is of interest too. */
    GHashTable *by_place;
    GStringChunk *strings;
} PlStacks;

PlStacks *pl_stacks_new(void);
void pl_stacks_free(PlStacks *stacks); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlStacks, pl_stacks_free)

/** Finds or adds the frame. */
PlStackFrame *pl_stacks_frame(PlStacks *stacks, const PlStackFrame *caller, const char *function,
                              const char *line, gboolean is_inlined);

/** The samples of @profile; no frames if it has none. */
PlStacks *pl_stacks_load(PlProfile *profile, GError **error);

/** Whether @samples are the best picture of the run's stacks: they were asked for, or are many and of it all.
 */
gboolean pl_stacks_picture_the_run(const PlStacks *samples);

/** Splits "file:line". The caller frees the file, which is "" for NULL. */
char *pl_place_split(const char *place, guint *line);
