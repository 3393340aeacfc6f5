#include "base/suggest.h"

#include "base/names.h"

#include <string.h>

typedef struct {
    const char *name;
    size_t distance;
} Candidate;

/* Edits, swaps of neighbours included, that turn @a into @b in any letter case. Past @most, the
 * figure is only a lower bound. */
static size_t edit_distance(const char *a, const char *b, size_t most)
{
    /* Names in one program often share long scopes. */
    for (; *a && *a == *b; b++)
        a++;
    size_t width = strlen(b) + 1;
    g_autofree size_t *cells = g_new0(size_t, 3 * width);
    size_t *older = cells, *last = cells + width, *row = cells + 2 * width;
    for (size_t j = 0; j < width; j++)
        last[j] = j;
    for (size_t i = 1; a[i - 1]; i++) {
        size_t least = row[0] = i;
        for (size_t j = 1; j < width; j++) {
            size_t replace = last[j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            row[j] = MIN(replace, MIN(last[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], older[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > most)
            return least;
        size_t *spare = older;
        older = last;
        last = row;
        row = spare;
    }
    return last[width - 1];
}

static int by_distance(gconstpointer left, gconstpointer right)
{
    const Candidate *a = left, *b = right;
    return a->distance != b->distance ? (a->distance > b->distance ? 1 : -1) : strcmp(a->name, b->name);
}

char *pl_suggest(const char *typed, const GPtrArray *names, guint limit)
{
    size_t length = strlen(typed), tolerated = 1 + length / 5;
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < names->len; i++) {
        Candidate candidate = { names->pdata[i], G_MAXSIZE };
        size_t other = strlen(candidate.name), gap = MAX(other, length) - MIN(other, length);
        if (gap <= tolerated)
            candidate.distance = edit_distance(typed, candidate.name, tolerated);
        if (candidate.distance > tolerated) {
            if (length < 3 || !strcasestr(candidate.name, typed))
                continue;
            candidate.distance = tolerated + gap;
        }
        g_array_append_val(near, candidate);
    }
    g_array_sort(near, by_distance);

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < near->len && chosen->len < limit; i++)
        pl_names_add(chosen, g_array_index(near, Candidate, i).name);
    return chosen->len ? pl_names_join(chosen) : NULL;
}
