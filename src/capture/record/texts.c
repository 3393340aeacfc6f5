#include "capture/record/texts.h"

char *pl_recording_printable(const char *bytes, size_t most)
{
    g_autofree char *copy = g_strndup(bytes, most);
    char *text = g_utf8_make_valid(copy, -1);
    for (char *letter = text; *letter; letter++)
        if (g_ascii_iscntrl(*letter))
            *letter = ' ';
    return g_strstrip(text);
}

char *pl_recording_text(const PlRecording *recording, guint64 id)
{
    if (!id || id >= PL_TEXT_WORDS)
        return NULL;
    g_autofree char *text =
        pl_recording_printable(pl_text_at(&recording->shared.session->texts, id)->bytes, PL_MAX_TEXT_BYTES);
    return *text ? g_steal_pointer(&text) : NULL;
}
