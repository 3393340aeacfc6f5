#include "present/terminal/plot.h"

#include "base/text.h"
#include "data/law/evaluate.h"
#include "data/law/text.h"

#include <math.h>

enum {
    COLUMNS = 56,
    ROWS = 9,
    DOTS_ACROSS = 2,
    DOTS_DOWN = 4,
    MARGIN = 10,
    MOST_POINTS = 600,
    LABEL_DIGITS = 2
};
enum { BLANK_BRAILLE = 0x2800, FIRST_COLOUR = 31, COLOURS = 6 };
/* An axis is logarithmic if its ends are this far apart, and half the points would crowd its start. */
static const double LOG_RATIO = 10, CROWDED_SHARE = 0.2;
/* This share of the costs at each end is left out, so that one interrupted call does not flatten the rest. */
static const double TRIMMED_SHARE = 0.01;

typedef struct {
    double x, y;
    int branch;
} Point;

typedef struct {
    double low, high;
    gboolean logarithmic;
} Axis;

static void add_factor_weights(const PlFormula *formula, double share, const PlCase *branch,
                               const char *feature, double *weight)
{
    const PlSeen *seen = pl_seen_find(branch->seen, feature);
    for (guint i = 0; seen && i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        for (guint j = 0; j < term->factor_count; j++) {
            const PlFactor *factor = &term->factors[j];
            double low = fmax(seen->low, fmin(1, seen->high / 10)), ratio = fabs(log(fabs(seen->high / low)));
            if (!pl_factor_names(factor, feature))
                continue;
            *weight += factor->base ? share * (seen->high - seen->low) * log(factor->base)
                                    : share * (isfinite(ratio) ? ratio : 1) *
                                          (fabs(factor->power) + 0.2 * factor->log);
        }
    }
}

const PlColumn *pl_main_feature(const PlLaw *law, const PlCalls *calls)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    const PlColumn *best = NULL;
    double most = -1;
    for (guint c = 0; c < columns->len; c++) {
        const PlColumn *column = columns->pdata[c];
        const PlSeen *seen = pl_seen_find(law->seen, column->name);
        double weight = 0;
        for (guint i = 0; i < law->cases->len; i++) {
            const PlCase *branch = law->cases->pdata[i];
            for (guint k = 0; k < branch->components->len; k++) {
                const PlComponent *component = branch->components->pdata[k];
                add_factor_weights(&component->formula, branch->share * component->probability, branch,
                                   column->name, &weight);
            }
        }
        if (seen && (weight > 0 || seen->high > seen->low + 2) && weight > most) {
            most = weight;
            best = column;
        }
    }
    return best;
}

static gboolean can_plot(double x, double y)
{
    return fabs(x) <= PL_LARGEST_VALUE && fabs(y) <= PL_LARGEST_VALUE;
}

/* Points spread evenly over the weight of the calls. */
static GArray *choose_points(const PlLaw *law, const PlCalls *calls, const PlColumn *feature,
                             const PlColumn *metric)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
    double total = 0, passed = 0;
    for (size_t row = 0; row < calls->rows; row++)
        total += can_plot(feature->values[row], metric->values[row]) ? calls->weights[row] : 0;
    for (size_t row = 0; row < calls->rows; row++) {
        Point point = { feature->values[row], metric->values[row], 0 };
        if (!can_plot(point.x, point.y))
            continue;
        passed += calls->weights[row] * MOST_POINTS / total;
        if (passed < 1 - 1e-9)
            continue;
        passed = fmod(passed, 1);
        point.branch = MAX(pl_law_find_case(law, (PlRow){ columns, row }), 0);
        g_array_append_val(points, point);
    }
    return points;
}

static int by_feature(gconstpointer left, gconstpointer right)
{
    const Point *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

static int by_cost(gconstpointer left, gconstpointer right)
{
    const Point *a = left, *b = right;
    return (a->y > b->y) - (a->y < b->y);
}

static Axis axis_of(double low, double median, double high)
{
    return (Axis){ low, high,
                   low >= 0 && high > LOG_RATIO * (low > 0 ? low : 1) && median < CROWDED_SHARE * high };
}

static int position(Axis axis, double value, int size)
{
    double shift = axis.low > 0 ? 0 : 1;
    double share = axis.logarithmic ? log((value + shift) / (axis.low + shift)) /
                                          log((axis.high + shift) / (axis.low + shift))
                                    : (value - axis.low) / (axis.high - axis.low);
    return share >= 0 && share <= 1 ? (int)lround(share * (size - 1)) : -1;
}

static double middle(Axis axis)
{
    double shift = axis.low > 0 ? 0 : 1;
    return axis.logarithmic ? sqrt((axis.low + shift) * (axis.high + shift)) - shift
                            : (axis.low + axis.high) / 2;
}

typedef struct {
    guint8 dots;
    int branch;
} Cell;

static void append_row(GString *text, const Cell *cells, const char *label, gboolean colour)
{
    g_string_append_printf(text, "%*s%s %s", (int)MAX(MARGIN - g_utf8_strlen(label, -1), 0), "", label,
                           *label ? "┤" : "│");
    int end = COLUMNS;
    while (end && !cells[end - 1].dots)
        end--;
    for (int column = 0; column < end; column++) {
        if (colour && cells[column].dots)
            g_string_append_printf(text, "\033[%dm",
                                   FIRST_COLOUR + (COLOURS - 1 - cells[column].branch % COLOURS));
        g_string_append_unichar(text, cells[column].dots ? BLANK_BRAILLE + cells[column].dots : ' ');
    }
    g_string_append(text, colour ? "\033[0m\n" : "\n");
}

static void append_x_axis(GString *text, Axis x, Axis y, const char *feature)
{
    g_string_append_printf(text, "%*s └", MARGIN, "");
    for (int column = 0; column < COLUMNS; column++)
        g_string_append(text, "─");
    g_autofree char *low = pl_number_text(x.low, x.low == trunc(x.low) ? PL_ALL_DIGITS : 3);
    g_autofree char *high = pl_number_text(x.high, x.high == trunc(x.high) ? PL_ALL_DIGITS : 3);
    const char *scales = x.logarithmic   ? (y.logarithmic ? " (log-log)" : " (log)")
                         : y.logarithmic ? " (cost on a log scale)"
                                         : "";
    g_autofree char *title = g_strdelimit(pl_printable(g_strconcat(feature, scales, NULL)), "\n", '?');
    int room =
        MAX(2, COLUMNS - (int)(g_utf8_strlen(low, -1) + g_utf8_strlen(title, -1) + g_utf8_strlen(high, -1)));
    g_string_append_printf(text, "\n%*s  %s%*s%s%*s%s\n", MARGIN, "", low, room / 2, "", title,
                           room - room / 2, "", high);
}

void pl_plot_law(GString *text, const PlLaw *law, const PlCalls *calls, gboolean colour)
{
    static const guint8 dot_bits[DOTS_DOWN][DOTS_ACROSS] = {
        { 0x01, 0x08 }, { 0x02, 0x10 }, { 0x04, 0x20 }, { 0x40, 0x80 }
    };
    const PlColumn *feature = pl_main_feature(law, calls),
                   *metric = pl_column_find(calls->metrics, law->metric);
    if (!feature || !metric)
        return;
    g_autoptr(GArray) points = choose_points(law, calls, feature, metric);
    if (points->len < 2)
        return;
    const Point *sorted = (Point *)points->data;
    guint last = points->len - 1, trimmed = (guint)(TRIMMED_SHARE * points->len);
    g_array_sort(points, by_feature);
    Axis x = axis_of(sorted[0].x, sorted[last / 2].x, sorted[last].x);
    g_array_sort(points, by_cost);
    Axis y = axis_of(sorted[trimmed].y, sorted[last / 2].y, sorted[last - trimmed].y);
    if (x.low == x.high || y.low == y.high)
        return;

    Cell cells[ROWS][COLUMNS] = { 0 };
    for (guint i = 0; i < points->len; i++) {
        int across = position(x, sorted[i].x, COLUMNS * DOTS_ACROSS),
            up = position(y, sorted[i].y, ROWS * DOTS_DOWN);
        if (across < 0 || up < 0)
            continue;
        int down = ROWS * DOTS_DOWN - 1 - up;
        Cell *cell = &cells[down / DOTS_DOWN][across / DOTS_ACROSS];
        *cell = (Cell){ cell->dots | dot_bits[down % DOTS_DOWN][across % DOTS_ACROSS], sorted[i].branch };
    }
    g_string_append_c(text, '\n');
    for (int row = 0; row < ROWS; row++) {
        double level = row == 0 ? y.high : row == ROWS - 1 ? y.low : row == ROWS / 2 ? middle(y) : NAN;
        int digits = y.high - y.low > fabs(y.high) / 4 ? LABEL_DIGITS : LABEL_DIGITS + 1;
        g_autofree char *label = isnan(level) ? g_strdup("") : pl_quantity_text(level, law->unit, digits);
        append_row(text, cells[row], label, colour);
    }
    append_x_axis(text, x, y, feature->name);
}
