#include "capture/record/extensions.h"

#include "capture/record/installed.h"

#include <string.h>

static const PlInterpreter interpreters[] = {
    /* After all other extensions have started, and just before the list of observers is closed. */
    { "PHP", "zend_observer_post_startup", "perflaw-php.so", "php-dev" },
};

const PlInterpreter *pl_interpreter_in(const PlBinary *binary)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interpreters); i++)
        if (pl_symbols_named(binary->functions, interpreters[i].start_up))
            return &interpreters[i];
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
        const char *name = pattern->name, *ending = name + strlen(name);
        while (ending > name && !strchr("*?:>\\", ending[-1]))
            ending--;
        if (!pattern->library)
            g_string_append_printf(endings, "%s\n", ending);
    }
    if (endings->len < sizeof recording->shared.session->endings)
        memcpy(recording->shared.session->endings, endings->str, endings->len);
}

const char *pl_extensions_prepare(PlRecording *recording, const PlBinary *binary)
{
    const PlInterpreter *interpreter = wants_only_native_code(recording) ? NULL : pl_interpreter_in(binary);
    if (!interpreter)
        return NULL;
    g_autofree char *path = pl_installed_file(interpreter->extension, NULL);
    if (!path) {
        pl_recording_note(
            recording, "extension",
            "%s functions are not recorded, as %s is missing; install %s and build perflaw again",
            interpreter->language, interpreter->extension, interpreter->package);
        return NULL;
    }
    g_strlcpy(recording->shared.session->extension_path, path, PL_MAX_PATH);
    publish_endings(recording);
    recording->interpreter = binary;
    return interpreter->start_up;
}

gboolean pl_extensions_hide(const PlRecording *recording, const PlBinary *binary)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interpreters); i++)
        if (g_str_equal(binary->name, interpreters[i].extension))
            return TRUE;
    return binary == recording->interpreter && !recording->options->patterns;
}

void pl_extensions_diagnose(PlRecording *recording)
{
    if (!recording->interpreter || !recording->shared.session->extension_failed)
        return;
    const PlInterpreter *interpreter = pl_interpreter_in(recording->interpreter);
    pl_recording_note(recording, "extension",
                      "%s functions are not recorded, as %s does not fit %s or cannot be read by it; build "
                      "perflaw with the %s of that version",
                      interpreter->language, interpreter->extension, recording->interpreter->name,
                      interpreter->package);
}
