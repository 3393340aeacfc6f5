#include "capture/record/recording.h"

#include <sys/stat.h>

void pl_recording_note(PlRecording *recording, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pl_writer_put_note(recording->writer, key, text);
    if (g_hash_table_insert(recording->notes, g_strdup(key), text))
        recording->options->warn(text);
}

void pl_recording_progress(const PlRecording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    recording->options->progress(text);
}

char *pl_recording_file_key(const char *path)
{
    struct stat status = { 0 };
    stat(path, &status);
    return g_strdup_printf("%lx %lx %lx %lx.%lx", status.st_dev, status.st_ino, status.st_size,
                           status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

PlObject *pl_recording_object(const PlRecording *recording, const char *path)
{
    g_autofree char *file = pl_recording_file_key(path);
    return g_hash_table_lookup(recording->objects_by_file, file);
}

PlBinary *pl_recording_binary(const PlRecording *recording, guint64 location)
{
    guint index = PL_LOCATION_OBJECT(location) - 1;
    return index < recording->objects->len ? ((PlObject *)recording->objects->pdata[index])->binary : NULL;
}
