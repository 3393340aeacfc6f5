#include "capture/record/unseen_calls.h"

#include "capture/record/arcs.h"
#include "capture/record/hot_spots.h"

static gboolean is_unseen(const PlRecording *recording, guint64 site)
{
    return recording->shared.session->sites[site].retired == PL_RETIRED_UNSEEN;
}

void pl_unseen_calls_note(PlRecording *recording)
{
    const PlProbeSite *caller = NULL;
    const PlArcSum *example = NULL;
    for (guint i = 0; i < recording->arcs->len; i++) {
        const PlArcSum *arc = recording->arcs->pdata[i];
        if (!is_unseen(recording, arc->site->index) || arc->caller < PL_FIRST_SITE ||
            arc->caller >= recording->sites->len || is_unseen(recording, arc->caller))
            continue;
        const PlProbeSite *site = recording->sites->pdata[arc->caller];
        if (!example || site->recorded->samples > caller->recorded->samples ||
            (site->recorded->samples == caller->recorded->samples && arc->calls > example->calls)) {
            caller = site;
            example = arc;
        }
    }
    if (example)
        pl_writer_put_fact(recording->writer, "samples_miss_retired", "1");
    if (example && (!recording->samples || pl_hot_spot(recording, caller)))
        pl_recording_note(
            recording, "unseen",
            "the time of %s includes that of short functions, such as %s, whose calls were too many "
            "to follow; --exact-counts follows all",
            caller->function->name, example->stored.callee);
}
