#include "capture/record/hot_spots.h"

#include "capture/sample/sampler.h"

static void count_native_samples(PlRecording *recording)
{
    g_autoptr(GArray) hits = pl_sampler_take_hits(recording->sampler, &recording->samples);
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

/* Unlike the sampler's hits, the tree has all since the profile began. */
static void count_script_samples(PlRecording *recording)
{
    const PlContexts *tree = &recording->shared.session->contexts;
    PlProbeSite **sites = (PlProbeSite **)recording->sites->pdata;
    guint count = MIN(tree->count, PL_CONTEXTS - 1);
    for (guint i = 0; count && i < recording->sites->len; i++)
        if (sites[i]->is_script)
            sites[i]->recorded->samples = 0;
    for (guint place = 1; place <= count; place++) {
        PlContext node = tree->nodes[place];
        recording->samples += node.samples;
        if (node.parent && node.site < recording->sites->len && sites[node.site]->is_script)
            sites[node.site]->recorded->samples += node.samples;
    }
}

void pl_hot_spots_update(PlRecording *recording)
{
    recording->samples = 0;
    if (recording->sampler)
        count_native_samples(recording);
    count_script_samples(recording);
}

gboolean pl_hot_spot(const PlRecording *recording, const PlProbeSite *site)
{
    enum { SHARE = 50 };
    return site->recorded->samples > 1 && site->recorded->samples * SHARE >= recording->samples;
}
