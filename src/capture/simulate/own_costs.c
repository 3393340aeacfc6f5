#include "capture/simulate/own_costs.h"

#include "capture/record/arcs.h"

#include <math.h>

/* A recording may have thousands of runs, so a function with less of one than this part is left out. */
enum { LEAST_PART = 1000 };

void pl_own_costs_store(PlRecording *recording, const PlExactTotals *totals, const GPtrArray *arcs,
                        guint32 run)
{
    g_autofree double *own = g_new0(double, recording->functions->len + 1);
    for (guint i = 0; i < arcs->len; i++) {
        const PlArcSum *arc = arcs->pdata[i];
        const PlStoredFunction *callee = arc && arc->site->recorded ? arc->site->recorded->stored : NULL;
        if (!callee || callee->code == PL_CODE_FOREIGN)
            continue;
        PlExactArc exact = totals->arcs[i];
        own[callee->id] += (double)exact.instructions;
        if (arc->parent && arc->parent->recorded->stored->code != PL_CODE_FOREIGN)
            own[arc->parent->recorded->stored->id] -= (double)exact.instructions;
        if (exact.bytes.distinct)
            pl_writer_put_loading(recording->writer, callee->id,
                                  (PlLoading){ (double)exact.bytes.loaded, (double)exact.bytes.distinct,
                                               (double)exact.bytes.reread });
    }
    own[PL_WHOLE_RUN] = (double)totals->instructions;
    for (guint id = 0; id <= recording->functions->len; id++)
        if (fabs(own[id]) > own[PL_WHOLE_RUN] / LEAST_PART)
            pl_writer_add_run_instructions(recording->writer, id, run, own[id]);
}
