#include "capture/record/hot_spots.h"

void pl_hot_spots_update(PlRecording *recording, PlSampler *sampler)
{
    g_autoptr(GArray) hits = pl_sampler_take_hits(sampler, &recording->samples);
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL); /* PlObject *, or NULL, by PlCodeFile * */
    for (guint i = 0; i < hits->len; i++) {
        const PlFileHit *hit = &g_array_index(hits, PlFileHit, i);
        gpointer file = (gpointer)hit->frame.file;
        if (!g_hash_table_contains(objects, file))
            g_hash_table_insert(objects, file, pl_recording_object(recording, hit->frame.file->path));
        const PlObject *object = g_hash_table_lookup(objects, file);
        const PlFunction *function =
            object && object->probe_count ? pl_functions_at(object->binary, hit->frame.address) : NULL;
        PlRecordedFunction *recorded =
            function ? g_hash_table_lookup(recording->functions_by_name, function->name) : NULL;
        if (recorded)
            recorded->samples += hit->weight;
    }
}

gboolean pl_hot_spot(const PlRecording *recording, const PlProbeSite *site)
{
    enum { SHARE = 50 };
    return site->recorded->samples > 1 && site->recorded->samples * SHARE >= recording->samples;
}
