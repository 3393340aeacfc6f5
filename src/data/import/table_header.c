#include "data/import/table_header.h"

#include "base/error.h"
#include "base/formula_guard.h"
#include "base/names.h"
#include "data/import/rows.h"
#include "data/profile/guess.h"

#include <csv.h>
#include <string.h>

enum { MOST_LISTED = 8 };

static const struct {
    const char *spellings, *unit;
    double scale;
} units[] = {
    { " ns nsec nanoseconds ", "ns", 1 },
    { " us µs μs usec microseconds ", "ns", 1e3 },
    { " ms msec milliseconds ", "ns", 1e6 },
    { " s sec secs seconds ", "ns", 1e9 },
    { " min minutes ", "ns", 60e9 },
    { " b byte bytes ", "B", 1 },
    { " kb ", "B", 1e3 },
    { " mb ", "B", 1e6 },
    { " gb ", "B", 1e9 },
    { " kib ", "B", 0x1p10 },
    { " mib ", "B", 0x1p20 },
    { " gib ", "B", 0x1p30 },
    { " count ", "", 1 },
};

static gboolean set_unit(PlHeading *heading, const char *spelling)
{
    g_autofree char *lower = g_utf8_strdown(spelling, -1);
    g_autofree char *word = g_strconcat(" ", g_strstrip(lower), " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (strstr(units[i].spellings, word)) {
            heading->unit = units[i].unit;
            heading->scale = units[i].scale;
            return TRUE;
        }
    }
    return FALSE;
}

/* The metric that @name stands for, as it is spelt in output, or NULL. */
static const char *metric_named(const char *name, char *const *metrics)
{
    g_autofree char *joined = g_strdelimit(g_strdup(name), " -", '_');
    const PlKnownMetric *known = pl_known_metric(joined);
    if (known)
        return known->name;
    for (; metrics && *metrics; metrics++) {
        if (g_ascii_strcasecmp(name, *metrics) == 0)
            return *metrics;
    }
    return NULL;
}

/* Reads "time", "time (ms)", "time [ms]" or "time_ms". A unit in brackets that is not known leaves it NULL.
 */
static gboolean read_metric(PlHeading *heading, char *const *metrics)
{
    g_autofree char *stem = g_strdup(heading->title);
    const char *name = metric_named(stem, metrics);
    size_t length = strlen(stem);
    gboolean bracketed = strchr(")]", stem[length - 1]) != NULL;
    char *mark = NULL;
    for (char *c = stem; *c; c++)
        mark = strchr(bracketed ? "([" : "_ /", *c) ? c : mark;
    if (mark) {
        stem[length - bracketed] = *mark = '\0';
        gboolean known = set_unit(heading, mark + 1);
        if (!name && (known || bracketed))
            name = metric_named(g_strchomp(stem), metrics);
    }
    const PlKnownMetric *metric = name ? pl_known_metric(name) : NULL;
    if (name && !heading->unit && !metric)
        heading->unit = "";
    else if (name && !heading->unit && !bracketed)
        heading->unit = metric->unit;
    heading->name = g_strdup(name);
    return name != NULL;
}

/* As "stddev", "max (ms)" and "mean_time" are, and "max_depth" is not. */
static gboolean is_statistic(const char *title, char *const *metrics)
{
    static PlNameRegex statistics = {
        .source = "^(mean|average|avg|median|std|stddev|stdev|sd|dev|deviation|variance|stderr|min|minimum|"
                  "max|maximum|iqr|p(25|50|75|90|95|99|999))$"
    };
    g_auto(GStrv) words = g_strsplit_set(title, " _-()[]", -1);
    gboolean has_any = FALSE;
    for (char **word = words; *word; word++) {
        gboolean is_one = pl_name_fits(*word, &statistics);
        if (**word && !is_one && !metric_named(*word, metrics) && !set_unit(&(PlHeading){ 0 }, *word))
            return FALSE;
        has_any |= is_one;
    }
    return has_any;
}

/* A table with functions and weights is one of calls, as `export` writes it, where `max` is an argument. */
static void ignore_statistics(GArray *headings, char *const *metrics)
{
    guint marks = 0;
    for (guint i = 0; i < headings->len; i++)
        marks += g_array_index(headings, PlHeading, i).kind == PL_HEADING_FUNCTION ||
                 g_array_index(headings, PlHeading, i).kind == PL_HEADING_WEIGHT;
    for (guint i = 0; i < headings->len && marks < 2; i++) {
        PlHeading *heading = &g_array_index(headings, PlHeading, i);
        if (heading->kind == PL_HEADING_FEATURE && is_statistic(heading->title, metrics))
            heading->kind = PL_HEADING_IGNORED;
    }
}

static PlHeading read_heading(const char *title, char *const *metrics)
{
    PlHeading heading = { .title = g_strdup(title), .scale = 1 };
    heading.kind = !*title                                      ? PL_HEADING_IGNORED
                   : g_ascii_strcasecmp(title, "function") == 0 ? PL_HEADING_FUNCTION
                   : g_ascii_strcasecmp(title, "weight") == 0   ? PL_HEADING_WEIGHT
                   : read_metric(&heading, metrics)             ? PL_HEADING_METRIC
                                                                : PL_HEADING_FEATURE;
    if (heading.kind != PL_HEADING_METRIC) {
        heading.name = heading.kind == PL_HEADING_FEATURE ? g_strdup(title) : g_ascii_strdown(title, -1);
        heading.scale = 1;
    }
    heading.names_runs = heading.kind == PL_HEADING_FEATURE && g_ascii_strcasecmp(title, "run") == 0;
    return heading;
}

static void heading_clear(gpointer data)
{
    g_free(((PlHeading *)data)->title);
    g_free(((PlHeading *)data)->name);
}

/* One reading of the start of the table, with one separator. */
typedef struct {
    char *const *metrics;
    GArray *row;
    guint rows;
    PlHeader found; /* The row that names a metric and has the most titles; the first of equals. */
    guint found_titles;
    GArray *first_widest; /* For the message, if there is none. */
} HeaderSearch;

static GArray *headings_new(void)
{
    GArray *headings = g_array_new(FALSE, FALSE, sizeof(PlHeading));
    g_array_set_clear_func(headings, heading_clear);
    return headings;
}

static void on_cell(void *text, size_t length, void *data)
{
    HeaderSearch *search = data;
    if (search->rows > PL_MOST_ROWS_ABOVE || search->found_titles > 1)
        return;
    g_autofree char *title = g_utf8_make_valid(text ? text : "", (gssize)length);
    PlHeading heading = read_heading(pl_cell_contents(title), search->metrics);
    g_array_append_val(search->row, heading);
}

static void on_row(G_GNUC_UNUSED int terminator, void *data)
{
    HeaderSearch *search = data;
    guint titles = 0, metrics = 0;
    for (guint i = 0; i < search->row->len; i++) {
        titles += g_array_index(search->row, PlHeading, i).kind != PL_HEADING_IGNORED;
        metrics += g_array_index(search->row, PlHeading, i).kind == PL_HEADING_METRIC;
    }
    if (metrics && titles > search->found_titles) {
        pl_header_clear(&search->found);
        search->found = (PlHeader){ 0, search->rows, g_array_ref(search->row) };
        search->found_titles = titles;
    }
    if (search->row->len > search->first_widest->len) {
        g_array_unref(search->first_widest);
        search->first_widest = g_array_ref(search->row);
    }
    search->rows += titles > 0;
    g_array_unref(search->row);
    search->row = headings_new();
}

static gboolean fail_without_metric(const GArray *row, char *const *metrics, GError **error)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < row->len; i++) {
        g_ptr_array_add(titles, g_array_index(row, PlHeading, i).title);
        if (i <= MOST_LISTED)
            g_string_append_printf(list, "%s%.40s", i ? ", " : "",
                                   i < MOST_LISTED ? (char *)titles->pdata[i] : "...");
    }
    if (row->len < 2)
        return pl_fail(error,
                       "it is neither a profile nor a table; a table has a header row such as `n,time`, with "
                       "commas, tabs or semicolons between the cells");
    if (metrics && *metrics)
        return pl_fail(error, "no column is called '%s'; the header has: %s", *metrics, list->str);
    return pl_fail(error,
                   "no column is named like a metric, such as `time (ms)`; name the one that holds the cost "
                   "with -m. The first row has: %s",
                   list->str);
}

static gboolean check_headings(const GArray *headings, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < headings->len; i++) {
        const PlHeading *heading = &g_array_index(headings, PlHeading, i);
        const PlKnownMetric *metric =
            heading->kind == PL_HEADING_METRIC ? pl_known_metric(heading->name) : NULL;
        if (strstr(heading->title, "\uFFFD"))
            return pl_fail(error, "the title of column %u is not UTF-8; save the table as UTF-8", i + 1);
        if (heading->kind != PL_HEADING_IGNORED && !g_hash_table_add(names, heading->name))
            return pl_fail(error, "two columns are called '%s'; rename column %u", heading->name, i + 1);
        if (metric && g_strcmp0(heading->unit, metric->unit) != 0)
            return pl_fail(error, "column %u, '%s', has a unit that does not suit %s; use %s", i + 1,
                           heading->title, heading->name,
                           !*metric->unit         ? "none"
                           : *metric->unit == 'B' ? "B, kB, KiB, MB, MiB, GB or GiB"
                                                  : "ns, us, ms, s or min");
    }
    return TRUE;
}

gboolean pl_header_find(PlHeader *header, const char *start, size_t size, char *const *metrics,
                        GError **error)
{
    g_autoptr(GArray) widest = headings_new();
    guint most_titles = 0;
    for (const char *separator = PL_SEPARATORS; *separator; separator++) {
        HeaderSearch search = { .metrics = metrics,
                                .row = headings_new(),
                                .first_widest = g_steal_pointer(&widest) };
        struct csv_parser parser;
        csv_init(&parser, 0);
        csv_set_blk_size(&parser, PL_CELL_GROWTH_BYTES);
        csv_set_delim(&parser, *separator);
        csv_parse(&parser, start, size, on_cell, on_row, &search);
        csv_fini(&parser, on_cell, on_row, &search);
        csv_free(&parser);
        g_array_unref(search.row);
        widest = search.first_widest;
        if (search.found_titles <= most_titles) {
            pl_header_clear(&search.found);
            continue;
        }
        pl_header_clear(header);
        *header = search.found;
        header->separator = *separator;
        most_titles = search.found_titles;
    }
    if (most_titles)
        ignore_statistics(header->headings, metrics);
    return most_titles ? check_headings(header->headings, error)
                       : fail_without_metric(widest, metrics, error);
}

void pl_header_clear(PlHeader *header)
{
    g_clear_pointer(&header->headings, g_array_unref);
}
