#include "capture/record/interval_files.h"

#include "data/profile/writer.h"

#include <string.h>
#include <unistd.h>

#define EXTENSION ".perflaw"

static char *stem_of(const char *path)
{
    char *stem = g_canonicalize_filename(path, NULL);
    if (g_str_has_suffix(stem, EXTENSION))
        stem[strlen(stem) - strlen(EXTENSION)] = '\0';
    char *dashed = g_strconcat(stem, "-", NULL);
    g_free(stem);
    return dashed;
}

char *pl_intervals_name(const char *path, GDateTime *start)
{
    g_autofree char *stem = stem_of(path), *time = g_date_time_format(start, "%Y%m%dT%H%M%SZ");
    char *name = g_strconcat(stem, time, EXTENSION, NULL);
    for (guint copy = 2; g_file_test(name, G_FILE_TEST_EXISTS); copy++) {
        g_free(name);
        name = g_strdup_printf("%s%s_%u" EXTENSION, stem, time, copy);
    }
    return name;
}

static int by_name(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *pl_intervals_list(const char *path)
{
    g_autofree char *stem = stem_of(path), *folder = g_path_get_dirname(stem),
                    *start = g_path_get_basename(stem);
    g_autoptr(GRegex) ending =
        g_regex_new("^[0-9]{8}T[0-9]{6}Z(_[0-9]+)?\\" EXTENSION "\\z", G_REGEX_RAW, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, start) && g_regex_match(ending, name + strlen(start), 0, NULL))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_name);
    return paths;
}

void pl_intervals_prune(const char *path, const char *newest, const PlRotationOptions *options)
{
    g_autoptr(GPtrArray) paths = pl_intervals_list(path);
    guint index;
    if (g_ptr_array_find_with_equal_func(paths, newest, g_str_equal, &index))
        g_ptr_array_remove_index(paths, index);
    for (guint i = 0; paths->len - i >= options->most_profiles; i++)
        if (!(options->is_held && options->is_held(paths->pdata[i], options->data)) &&
            pl_writer_made(paths->pdata[i]))
            unlink(paths->pdata[i]);
}
