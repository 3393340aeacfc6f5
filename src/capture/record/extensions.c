#include "capture/record/extensions.h"

#include "capture/record/installed.h"
#include "capture/record/texts.h"
#include "capture/sample/events.h"
#include "capture/sample/sampler.h"

#include <string.h>

enum { MOST_LAUNCHER_BYTES = 64 << 10 };

const PlLanguage *pl_language_interpreted_by(const PlBinary *binary)
{
    PL_EACH_LANGUAGE (language)
        if (language->interpreter && pl_symbols_named(binary->functions, language->interpreter->start_up))
            return language;
    return NULL;
}

static gboolean may_load_any(const PlRecording *recording)
{
    return !recording->options->native && !recording->options->simulates;
}

static gboolean wants_only_native_code(const PlRecording *recording)
{
    for (guint i = 0; may_load_any(recording) && i < recording->patterns->len; i++)
        if (!((const PlPattern *)recording->patterns->pdata[i])->library)
            return FALSE;
    return TRUE;
}

static gboolean links(const PlBinary *program, const PlInterpreter *interpreter)
{
    for (guint i = 0; interpreter && interpreter->library && program->is_program && i < program->needed->len;
         i++)
        if (g_str_has_prefix(program->needed->pdata[i], interpreter->library))
            return TRUE;
    return FALSE;
}

/* A program that does little but start an interpreter in a library. */
static gboolean is_launcher(const PlBinary *program)
{
    PL_EACH_LANGUAGE (language)
        if (links(program, language->interpreter))
            return pl_image_code_bytes(&program->image) <= MOST_LAUNCHER_BYTES;
    return FALSE;
}

/* Whoever records an editor or a debugger means its own code, not that of its plug-ins. */
static gboolean is_embedded(const PlRecording *recording, const PlBinary *binary,
                            const PlInterpreter *interpreter)
{
    for (guint i = 0; !binary->is_program && i < recording->objects->len; i++) {
        const PlBinary *host = ((const PlObject *)recording->objects->pdata[i])->binary;
        if (links(host, interpreter) && !is_launcher(host))
            return TRUE;
    }
    return FALSE;
}

static void publish_endings(const PlRecording *recording, const PlLanguage *language, PlExtension *shared)
{
    g_autoptr(GString) endings = g_string_new(NULL);
    for (guint i = 0; i < recording->patterns->len; i++) {
        const PlPattern *pattern = recording->patterns->pdata[i];
        const char *name = pl_language_unscoped(language, pattern->name), *ending = name + strlen(name);
        while (ending > name && !strchr("*?:", ending[-1]))
            ending--;
        if (!pattern->library)
            g_string_append_printf(endings, "%s\n", ending);
    }
    if (endings->len < sizeof shared->endings)
        memcpy(shared->endings, endings->str, endings->len);
}

const PlInterpreter *pl_extensions_prepare(PlRecording *recording, const PlBinary *binary)
{
    const PlLanguage *language =
        wants_only_native_code(recording) ? NULL : pl_language_interpreted_by(binary);
    if (!language || (!recording->options->patterns && is_embedded(recording, binary, language->interpreter)))
        return NULL;
    const PlInterpreter *interpreter = language->interpreter;
    g_autofree char *path = pl_installed_file(interpreter->extension, NULL);
    if (!path) {
        pl_recording_note(
            recording, interpreter->key,
            "%s functions are not recorded, as %s is missing; install %s and build perflaw again",
            language->name, interpreter->extension, interpreter->build_package);
        return NULL;
    }
    PlSession *session = recording->shared.session;
    PlExtension *shared = &session->extensions[interpreter->id];
    g_strlcpy(shared->path, path, sizeof shared->path);
    shared->loads_after = interpreter->loads_after;
    shared->keeps_probes = recording->options->patterns || recording->options->exact_counts;
    shared->has_patterns = recording->options->patterns != NULL;
    if (interpreter->samples_itself && !shared->has_patterns &&
        recording->options->sampling == PL_SAMPLING_IF_ALLOWED) {
        pl_calibration_update(&recording->calibration);
        session->contexts.period_ticks = (guint32)(PL_SAMPLE_PERIOD_NS / recording->calibration.ns_per_tick);
        session->contexts.period_ns = PL_SAMPLE_PERIOD_NS;
        if (recording->sampler)
            pl_sampler_pass_over(recording->sampler, interpreter->extension, &shared->has_failed);
    }
    publish_endings(recording, language, shared);
    recording->languages[interpreter->id] = language;
    return interpreter;
}

gboolean pl_extensions_are_in_use(const PlRecording *recording)
{
    for (PlExtensionId id = 0; id < PL_EXTENSION_COUNT; id++)
        if (recording->languages[id])
            return TRUE;
    return FALSE;
}

gboolean pl_extensions_hide(const PlRecording *recording, const PlBinary *binary)
{
    PL_EACH_LANGUAGE (language)
        if (language->interpreter && g_str_equal(binary->name, language->interpreter->extension))
            return TRUE;
    return !recording->options->patterns && pl_extensions_only_interprets(recording, binary);
}

gboolean pl_extensions_only_interprets(const PlRecording *recording, const PlBinary *binary)
{
    if (!may_load_any(recording))
        return FALSE;
    const PlLanguage *language = pl_language_interpreted_by(binary);
    return language ? recording->languages[language->interpreter->id] != NULL : is_launcher(binary);
}

gboolean pl_extensions_hide_unless_named(const PlRecording *recording, const PlBinary *binary)
{
    const PlLanguage *language =
        pl_extensions_are_in_use(recording) ? pl_language_interpreted_by(binary) : NULL;
    return language && recording->languages[language->interpreter->id] &&
           language->interpreter->hides_runtime;
}

gboolean pl_extensions_blind_samples(const PlRecording *recording)
{
    for (PlExtensionId id = 0; id < PL_EXTENSION_COUNT; id++)
        if (recording->languages[id] && !(recording->languages[id]->interpreter->samples_itself &&
                                          recording->shared.session->contexts.period_ns))
            return TRUE;
    return FALSE;
}

gboolean pl_extensions_diagnose(PlRecording *recording)
{
    gboolean has_failed = FALSE;
    for (PlExtensionId id = 0; id < PL_EXTENSION_COUNT; id++) {
        const PlLanguage *language = recording->languages[id];
        const PlExtension *shared = &recording->shared.session->extensions[id];
        if (!language || !shared->has_failed)
            continue;
        const PlInterpreter *interpreter = language->interpreter;
        g_autofree char *refusal = pl_recording_text(recording, shared->refusal);
        if (!refusal)
            refusal = g_strdup_printf(
                "%s does not fit this %s or cannot be read by it; build perflaw with the %s of that version",
                interpreter->extension, language->name, interpreter->build_package);
        pl_recording_note(recording, interpreter->key, "%s functions are not recorded, as %s", language->name,
                          refusal);
        has_failed = TRUE;
    }
    return has_failed;
}
