#include "present/terminal/prediction.h"

#include "base/json.h"
#include "base/text.h"
#include "data/law/growth.h"
#include "data/law/predict.h"
#include "data/law/text.h"

#include <math.h>
#include <string.h>

enum { COST_DIGITS = 3, INPUT_DIGITS = 6 };

char *pl_level_name(double level)
{
    g_autofree char *percent = pl_percent_text(level, PL_ALL_DIGITS);
    return g_strdup_printf("p%s%.*s", level < 0.1 ? "0" : "", (int)strlen(percent) - 1, percent);
}

typedef struct {
    double value;
    const PlSeen *unseen; /* The range that it lies outside, or NULL. */
    gboolean is_widened;
} Answer;

static Answer answer_at(const PlPrediction *prediction, guint index)
{
    const PlLaw *law = prediction->law;
    double level = g_array_index(prediction->levels, double, index);
    g_autoptr(PlCalls) scratch = pl_calls_new(law->function, 1);
    g_autoptr(GPtrArray) columns = pl_law_columns(law, prediction->call);
    PlRow row = { columns, 0 };
    Answer answer = { .value = NAN };
    if (prediction->unknown) {
        PlColumn *unknown = pl_calls_add_feature(scratch, prediction->unknown);
        g_ptr_array_add(columns, unknown);
        answer.value = pl_predict_largest(law, row, unknown, level, prediction->budget);
    } else {
        answer.value = pl_predict_quantile(law, row, level);
    }
    int found = pl_law_find_case(law, row);
    if (found < 0)
        return answer;
    const PlSeen *extrapolated = pl_first_extrapolated(law, law->cases->pdata[found], row);
    answer.unseen = extrapolated ? extrapolated : pl_first_unseen(law, law->cases->pdata[found], row);
    answer.is_widened = extrapolated && !extrapolated->labels;
    return answer;
}

static char *answer_text(const PlPrediction *prediction, double value)
{
    const PlLaw *law = prediction->law;
    if (!prediction->unknown)
        return pl_quantity_text(value, law->unit, pl_law_is_noisy(law) ? COST_DIGITS : INPUT_DIGITS);
    if (!isfinite(value))
        return g_strdup_printf("%s %s", isnan(value) ? "for no" : "for any", prediction->unknown);
    g_autofree char *largest = pl_number_text(value, value == trunc(value) ? PL_ALL_DIGITS : INPUT_DIGITS);
    return g_strdup_printf("up to %s = %s", prediction->unknown, largest);
}

static void put_heading(GString *text, const PlPrediction *prediction)
{
    const PlLaw *law = prediction->law;
    g_string_append_printf(text, "%s.%s", law->function, law->metric);
    if (prediction->unknown) {
        g_autofree char *budget = pl_quantity_text(prediction->budget, law->unit, PL_ALL_DIGITS);
        g_string_append_printf(text, " stays within %s\n", budget);
        return;
    }
    g_string_append_c(text, '\n');
    g_auto(GStrv) lines =
        pl_case_lines(law, (guint)pl_law_find_case(law, (PlRow){ prediction->call->features, 0 }));
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "  %s\n", *line);
}

/* Beyond the range of @feature, an answer is only as sure as the growth with it. */
static void put_growth(GString *text, const PlLaw *law, const char *feature)
{
    g_autoptr(GArray) all = pl_law_growth(law);
    for (guint i = 0; i < all->len; i++) {
        const PlGrowth *growth = &g_array_index(all, PlGrowth, i);
        if (pl_factor_names(&growth->order, feature))
            g_string_append_printf(text, "  note: %s\n", growth->text);
    }
}

char *pl_prediction_text(const PlPrediction *prediction)
{
    GString *text = g_string_new(NULL);
    put_heading(text, prediction);
    Answer outside = { .unseen = NULL };
    for (guint i = 0; i < prediction->levels->len; i++) {
        double level = g_array_index(prediction->levels, double, i);
        Answer answer = answer_at(prediction, i);
        g_autofree char *name = level == 0.5 ? g_strdup("median") : pl_level_name(level);
        g_autofree char *value = answer_text(prediction, answer.value);
        g_string_append_printf(text, "  %-7s %s\n", name, value);
        outside = outside.unseen ? outside : answer;
    }
    if (outside.unseen) {
        g_autofree char *range = pl_seen_text(outside.unseen);
        g_string_append_printf(text, "  warning: the law has seen only %s; outside that it may not hold%s\n",
                               range, outside.is_widened ? ", and its intervals are wider" : "");
        put_growth(text, prediction->law, outside.unseen->feature);
    }
    return pl_printable(g_string_free(text, FALSE));
}

json_t *pl_prediction_json(const PlPrediction *prediction)
{
    const PlLaw *law = prediction->law;
    json_t *values = json_object();
    gboolean outside = FALSE;
    for (guint i = 0; i < prediction->levels->len; i++) {
        Answer answer = answer_at(prediction, i);
        g_autofree char *name = pl_level_name(g_array_index(prediction->levels, double, i));
        json_object_set_new(values, name,
                            isfinite(answer.value) ? pl_number_json(answer.value)
                                                   : json_string(isnan(answer.value) ? "none" : "any"));
        outside |= answer.unseen != NULL;
    }
    json_t *object = json_pack("{so so ss sb}", "function", pl_text_json(law->function), "metric",
                               pl_text_json(law->metric), "unit", law->unit, "outside", outside);
    json_object_update_new(object,
                           prediction->unknown
                               ? json_pack("{so so so}", "budget", pl_number_json(prediction->budget),
                                           "feature", pl_text_json(prediction->unknown), "largest", values)
                               : json_pack("{si so}", "case",
                                           pl_law_find_case(law, (PlRow){ prediction->call->features, 0 }),
                                           "quantiles", values));
    return object;
}
