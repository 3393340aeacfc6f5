#include "capture/record/extensions.h"

#include "capture/record/installed.h"

#include <string.h>

const PlLanguage *pl_language_interpreted_by(const PlBinary *binary)
{
    PL_EACH_LANGUAGE (language)
        if (language->interpreter && pl_symbols_named(binary->functions, language->interpreter->start_up))
            return language;
    return NULL;
}

static gboolean wants_only_native_code(const PlRecording *recording)
{
    for (guint i = 0; i < recording->patterns->len; i++)
        if (!((const PlPattern *)recording->patterns->pdata[i])->library)
            return FALSE;
    return TRUE;
}

static void publish_endings(const PlRecording *recording)
{
    g_autoptr(GString) endings = g_string_new(NULL);
    for (guint i = 0; i < recording->patterns->len; i++) {
        const PlPattern *pattern = recording->patterns->pdata[i];
        const char *name = pl_language_unscoped(recording->language, pattern->name),
                   *ending = name + strlen(name);
        while (ending > name && !strchr("*?:", ending[-1]))
            ending--;
        if (!pattern->library)
            g_string_append_printf(endings, "%s\n", ending);
    }
    if (endings->len < sizeof recording->shared.session->endings)
        memcpy(recording->shared.session->endings, endings->str, endings->len);
}

const char *pl_extensions_prepare(PlRecording *recording, const PlBinary *binary)
{
    const PlLanguage *language =
        wants_only_native_code(recording) ? NULL : pl_language_interpreted_by(binary);
    if (!language)
        return NULL;
    const PlInterpreter *interpreter = language->interpreter;
    g_autofree char *path = pl_installed_file(interpreter->extension, NULL);
    if (!path) {
        pl_recording_note(
            recording, "extension",
            "%s functions are not recorded, as %s is missing; install %s and build perflaw again",
            language->name, interpreter->extension, interpreter->build_package);
        return NULL;
    }
    g_strlcpy(recording->shared.session->extension_path, path, PL_MAX_PATH);
    recording->interpreter = binary;
    recording->language = language;
    publish_endings(recording);
    return interpreter->start_up;
}

gboolean pl_extensions_hide(const PlRecording *recording, const PlBinary *binary)
{
    PL_EACH_LANGUAGE (language)
        if (language->interpreter && g_str_equal(binary->name, language->interpreter->extension))
            return TRUE;
    return binary == recording->interpreter && !recording->options->patterns;
}

void pl_extensions_diagnose(PlRecording *recording)
{
    if (!recording->interpreter || !recording->shared.session->extension_failed)
        return;
    const PlInterpreter *interpreter = recording->language->interpreter;
    pl_recording_note(recording, "extension",
                      "%s functions are not recorded, as %s does not fit %s or cannot be read by it; build "
                      "perflaw with the %s of that version",
                      recording->language->name, interpreter->extension, recording->interpreter->name,
                      interpreter->build_package);
}
