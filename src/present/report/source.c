#include "present/report/source.h"

#include "base/json.h"
#include "data/profile/stacks.h"

#include <glib/gstdio.h>
#include <string.h>

enum { LINES_AROUND = 3, MOST_FUNCTION_LINES = 24, LONGEST_LINE = 200, LARGEST_FILE = 64 << 20 };

/* The longest ending of @file that names a file under @folder, since the tree may have been built elsewhere.
 * NULL if there is none. */
static char *find_under(const char *folder, const char *file, GStatBuf *status)
{
    g_autofree char *plain = g_canonicalize_filename(file, "/");
    for (const char *ending = plain; ending; ending = strchr(ending + 1, '/')) {
        g_autofree char *path = g_build_filename(folder, ending, NULL);
        if (g_stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size <= LARGEST_FILE)
            return g_strdup(ending + 1);
    }
    return NULL;
}

static gboolean is_newer_than_a_run(const PlReport *report, const GStatBuf *status)
{
    for (guint i = 0; i < report->ledger->runs->len; i++) {
        const PlRun *run = report->ledger->runs->pdata[i];
        if (run->started_us && status->st_mtime > run->started_us / G_USEC_PER_SEC)
            return TRUE;
    }
    return FALSE;
}

/* Marks @line in an excerpt that has it already. */
static gboolean mark_in(json_t *excerpts, const char *file, guint line)
{
    for (size_t i = 0; i < json_array_size(excerpts); i++) {
        json_t *excerpt = json_array_get(excerpts, i);
        guint first = (guint)json_integer_value(json_object_get(excerpt, "first"));
        if (g_str_equal(pl_json_text_at(excerpt, "file"), file) && line >= first &&
            line - first < json_array_size(json_object_get(excerpt, "lines")))
            return json_array_append_new(json_object_get(excerpt, "marked"), json_integer(line)) == 0;
    }
    return FALSE;
}

/* Lines count from 1. A function is taken to end at a brace in the first column. */
static json_t *lines_json(GStrv lines, guint first, guint last, gboolean is_definition)
{
    json_t *json = json_array();
    for (guint i = first - 1; i < last && lines[i]; i++) {
        json_array_append_new(json, pl_taken_text_json(g_strchomp(g_strndup(lines[i], LONGEST_LINE))));
        if (is_definition && *lines[i] == '}')
            break;
    }
    return json;
}

void pl_html_add_excerpt(json_t *excerpts, const PlReport *report, const char *place, gboolean is_definition)
{
    guint line;
    GStatBuf status;
    g_autofree char *named = pl_place_split(place, &line), *text = NULL;
    g_autofree char *file =
        report->source_folder && line ? find_under(report->source_folder, named, &status) : NULL;
    g_autofree char *path = file ? g_build_filename(report->source_folder, file, NULL) : NULL;
    if (!path || mark_in(excerpts, file, line) || !g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (line > g_strv_length(lines))
        return;
    guint first = is_definition ? line : MAX(line, LINES_AROUND + 1) - LINES_AROUND;
    guint last = line + (is_definition ? MOST_FUNCTION_LINES - 1 : LINES_AROUND);
    json_array_append_new(excerpts,
                          json_pack("{so si so so sb}", "file", pl_text_json(file), "first", (int)first,
                                    "lines", lines_json(lines, first, last, is_definition), "marked",
                                    is_definition ? json_array() : json_pack("[i]", (int)line), "is_newer",
                                    is_newer_than_a_run(report, &status)));
}
