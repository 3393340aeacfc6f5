#include "present/shared/verdict_words.h"

#include "base/text.h"
#include "data/law/predict.h"
#include "data/law/text.h"
#include "present/shared/finding_words.h"

#include <math.h>

enum { RATIO_DIGITS = 2, COST_DIGITS = 3, INPUT_DIGITS = 6 };
/* Larger changes read better as factors than as percentages, and smaller ones as none. */
static const double LARGE_RATIO = 1.95, LEAST_CHANGE = 0.005;

const char *pl_status_name(PlStatus status)
{
    static const char *const names[] = { [PL_STATUS_BROKEN] = "broken",
                                         [PL_STATUS_UNTESTED] = "untested",
                                         [PL_STATUS_IMPROVED] = "improved",
                                         [PL_STATUS_HOLDS] = "holds" };
    return names[status];
}

const char *pl_effect_name(PlEffect effect)
{
    static const char *const names[] = { [PL_EFFECT_WORSE] = "worse",
                                         [PL_EFFECT_BETTER] = "better",
                                         [PL_EFFECT_DOUBTFUL] = "doubtful",
                                         [PL_EFFECT_NOTE] = "note" };
    return names[effect];
}

char *pl_ratio_words(double ratio, const PlLaw *law)
{
    gboolean time = g_str_equal(law->unit, "ns");
    const char *way = ratio > 1 ? (time ? "slower" : "more") : (time ? "faster" : "less");
    double factor = fmax(ratio, 1 / ratio);
    if (factor < 1 + LEAST_CHANGE)
        return g_strdup("the same");
    if (!(factor < 1 / (LEAST_CHANGE * LEAST_CHANGE * LEAST_CHANGE)))
        return g_strconcat("far ", way, NULL);
    if (factor < LARGE_RATIO)
        return g_strdup_printf("%.0f%% %s", fmax(100 * fabs(ratio - 1), 1), way);
    g_autofree char *times = pl_number_text(factor, RATIO_DIGITS);
    return g_strdup_printf("%s times %s", times, way);
}

static char *share_words(double share)
{
    return pl_percent_text(share, RATIO_DIGITS);
}

static char *input_words(double value)
{
    return isnan(value) ? g_strdup("missing")
                        : pl_number_text(value, value == trunc(value) ? PL_ALL_DIGITS : INPUT_DIGITS);
}

static void put_inputs(GString *text, const char *before, const PlInputs *inputs)
{
    g_string_append_printf(text, "%s%s", before, inputs->feature);
    if (inputs->label) {
        g_string_append_printf(text, " = %s", inputs->label);
    } else if (!(inputs->low < inputs->high)) {
        pl_put(text, isnan(inputs->low) ? " " : " = ", input_words(inputs->low));
    } else {
        pl_put(text, " in ", input_words(inputs->low));
        pl_put(text, "..", input_words(inputs->high));
    }
}

static void put_at(GString *text, const char *feature, double value)
{
    put_inputs(text, " at ", &(PlInputs){ (char *)feature, NULL, value, value });
}

static void put_calls(GString *text, guint64 calls)
{
    g_string_append_printf(text, "%" G_GUINT64_FORMAT " call%s", calls, calls == 1 ? "" : "s");
}

static void put_exponent(GString *text, const PlReason *reason)
{
    g_string_append_printf(text, ", as if by a further factor of %s", reason->where.feature);
    if (pl_round_digits(reason->exponent, RATIO_DIGITS) != 1)
        pl_put(text, "^", pl_number_text(reason->exponent, RATIO_DIGITS));
}

static void put_law_change(GString *text, const PlLaw *law, const PlReason *reason)
{
    const PlInputs *where = &reason->where;
    if (reason->kind == PL_REASON_SHAPE) {
        g_string_append_printf(text, "grows %s with %s: ", reason->exponent > 0 ? "faster" : "more slowly",
                               where->feature);
        pl_put(text, "", pl_ratio_words(reason->base_ratio, law));
        put_at(text, where->feature, where->low);
        pl_put(text, " and ", pl_ratio_words(reason->ratio, law));
        put_at(text, where->feature, where->high);
        put_exponent(text, reason);
        return;
    }
    pl_put(text, "", pl_ratio_words(reason->ratio, law));
    if (reason->kind == PL_REASON_RANGE) {
        put_inputs(text, " for ", where);
        pl_put(text, ", and ", pl_ratio_words(reason->base_ratio, law));
        g_string_append(text, " elsewhere");
    }
    put_calls(g_string_append(text, " ("), reason->calls);
    g_string_append_c(text, ')');
}

static void put_budget(GString *text, const PlLaw *law, const PlReason *reason)
{
    pl_put(text, "", share_words(reason->share));
    put_calls(g_string_append(text, " of calls are over the budget ("), reason->calls);
    pl_put(text, "), and ",
           reason->expected_share > 0 ? share_words(reason->expected_share) : g_strdup("none"));
    pl_put(text, " may be; the worst is ", pl_ratio_words(reason->ratio, law));
    g_string_append(text, " than allowed");
}

static void put_change(GString *text, const PlLaw *law, const PlReason *reason)
{
    gboolean located = reason->where.feature != NULL;
    switch (reason->kind) {
    case PL_REASON_MIXTURE:
        pl_put(text, "", share_words(reason->share));
        pl_put(text, " of calls are in the costlier modes, where the law has ",
               share_words(reason->expected_share));
        pl_put(text, ", which makes the mean ", pl_ratio_words(reason->ratio, law));
        break;
    case PL_REASON_TAIL:
        pl_put(text, "the tail has grown: the costliest ", share_words(reason->expected_share));
        pl_put(text, " of calls are at least ", pl_ratio_words(reason->ratio, law));
        break;
    case PL_REASON_TOTAL:
        pl_put(text, "", pl_ratio_words(reason->ratio, law));
        g_string_append(text, " for the same input");
        return;
    case PL_REASON_CALLS:
        pl_put(text, "is called ", pl_number_text(reason->ratio, RATIO_DIGITS));
        g_string_append(text, " times as often for the same input");
        return;
    case PL_REASON_POWER:
        pl_put(text, "it was ", pl_power_words(reason->base_ratio, FALSE));
        g_string_append_printf(text, ", and now %s", reason->where.label);
        pl_put(text, " is ", pl_power_words(reason->exponent, FALSE));
        return;
    case PL_REASON_BUDGET:
        put_budget(text, law, reason);
        break;
    case PL_REASON_GROWTH:
        pl_put(text, "grows faster than that: relative to the shape, calls are ",
               pl_ratio_words(reason->ratio, law));
        put_at(text, reason->where.feature, reason->where.high);
        put_at(g_string_append(text, " than"), reason->where.feature, reason->where.low);
        put_exponent(text, reason);
        return;
    default:
        put_law_change(text, law, reason);
        return;
    }
    if (located)
        put_inputs(text, "; most of those have ", &reason->where);
}

static void put_outside(GString *text, const PlLaw *law, const PlReason *reason)
{
    pl_put(text, "", share_words(reason->share));
    put_inputs(text, " of calls, with ", &reason->where);
    pl_put(text, ", are outside what the law has seen (",
           pl_seen_text(pl_case_seen(law, law->cases->pdata[reason->case_index], reason->where.feature)));
    g_string_append(text, "); only a large change would show there");
}

static void put_note(GString *text, const PlVerdict *verdict, const PlReason *reason)
{
    const PlLaw *law = verdict->contract->law;
    switch (reason->kind) {
    case PL_REASON_OUTSIDE:
        put_outside(text, law, reason);
        break;
    case PL_REASON_UNMATCHED:
        pl_put(text, "", share_words(reason->share));
        g_string_append(text,
                        " of calls were not tested: they fit no case, or lack a feature of its formula");
        break;
    case PL_REASON_SPEED_CORRECTED:
        g_string_append_printf(
            text, "the core's changing speed moved times by a factor of %.1f, which was taken out",
            reason->ratio);
        break;
    case PL_REASON_OTHER_SPEED:
        g_string_append_printf(
            text, "the core itself ran %.1f times %s than for the law, which may be the cause",
            fmax(reason->ratio, 1 / reason->ratio), reason->ratio > 1 ? "slower" : "faster");
        break;
    case PL_REASON_EMPTY_CASE:
        g_string_append(text, "no measured call was of this kind");
        break;
    case PL_REASON_FEW_CALLS:
        put_calls(g_string_append(text, "too few calls to judge, in this run ("), reason->calls);
        g_string_append(text, verdict->contract->kind == PL_CONTRACT_LAW ? ") or behind the law" : ")");
        break;
    case PL_REASON_FEW_SIZES:
        g_string_append_printf(text, "%s varied too little to show a shape; use inputs of several sizes",
                               reason->where.feature ? reason->where.feature : "every feature");
        break;
    case PL_REASON_OTHER_INPUT:
        g_string_append_printf(text,
                               "%s differs from the stored job's, so only growth and the best laws are "
                               "tested, not totals; store the laws again if the job has changed",
                               reason->where.feature ? reason->where.feature : "an argument");
        break;
    case PL_REASON_NOT_WHOLE:
        g_string_append_printf(
            text, "the input is no profile of a whole program in %s; record one with no -f", law->metric);
        break;
    case PL_REASON_COVERED:
        g_string_append(text,
                        "nobody named this law, so it fails only by a change that matters to the whole run");
        break;
    case PL_REASON_NO_CALLS:
        g_string_append(text,
                        "the function had no measured calls; it may be renamed, inlined or not reached");
        break;
    case PL_REASON_NO_METRIC:
        g_string_append_printf(text, "%s was not measured; record with -m %s", law->metric, law->metric);
        break;
    case PL_REASON_OTHER_UNIT:
        g_string_append_printf(
            text,
            "the input measures %s in another kind of unit; give it in the column's title, "
            "as in `%s (ms)`, or mend the law",
            law->metric, law->metric);
        break;
    default:
        g_string_append_printf(text, "no call has the feature %s; if it is gone, infer the law again",
                               reason->where.feature);
    }
    if (reason->suggestion)
        g_string_append_printf(text, " (near names: %s)", reason->suggestion);
}

char *pl_reason_words(const PlVerdict *verdict, const PlReason *reason)
{
    if (reason->kind == PL_REASON_OTHER_INPUT && verdict->comparison->new->is_partial)
        return g_strdup("each stretch of a long run has other work, so the best laws of its costly functions "
                        "are tested, not totals; record with -f to test a function closely");
    const PlLaw *law = verdict->contract->law;
    const PlCase *branch = reason->case_index < 0 ? NULL : law->cases->pdata[reason->case_index];
    GString *text = g_string_new(NULL);
    if (branch && branch->when->len)
        pl_put(text, "when ", pl_conditions_text(branch->when));
    else if (branch && law->cases->len > 1)
        g_string_append(text, "otherwise");
    if (reason->outside && reason->effect != PL_EFFECT_NOTE)
        g_string_append_printf(text, "%soutside the seen range", text->len ? ", " : "");
    if (branch && reason->component >= 0 && reason->kind != PL_REASON_MIXTURE)
        g_string_append_printf(text, "%sjudged by mode %d of %u", text->len ? ", " : "",
                               reason->component + 1, branch->components->len);
    g_string_append(text, text->len ? ": " : "");
    if (reason->effect == PL_EFFECT_NOTE)
        put_note(text, verdict, reason);
    else
        put_change(text, law, reason);
    if (reason->effect == PL_EFFECT_DOUBTFUL)
        g_string_append(text, pl_law_is_noisy(law) ? ", but chance or an unsteady machine could explain that"
                                                   : ", but chance could explain that");
    else if (reason->kind == PL_REASON_BUDGET && reason->expected_share == 0 &&
             law->descriptor.quantity == PL_QUANTITY_WALL_TIME && pl_law_is_noisy(law))
        g_string_append(text, "; to allow for pre-emption, budget a percentile such as p99");
    return g_string_free(text, FALSE);
}

char *pl_example_words(const PlVerdict *verdict, const PlExample *example)
{
    const PlLaw *law = verdict->contract->law;
    const char *unit = pl_column_find(verdict->calls->metrics, law->metric)->descriptor.unit;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < example->features->len; i++)
        put_inputs(text, i ? ", " : "", &g_array_index(example->features, PlInputs, i));
    if (!text->len)
        g_string_printf(text, "call %zu", example->row + 1);
    gboolean budget = verdict->contract->kind == PL_CONTRACT_BUDGET;
    int digits = COST_DIGITS;
    while (digits < DBL_DIG &&
           pl_round_digits(example->cost, digits) == pl_round_digits(example->expected, digits))
        digits++;
    pl_put(text, ": ", pl_quantity_text(example->cost, unit, digits));
    pl_put(text, budget ? ", allowed " : ", expected ", pl_quantity_text(example->expected, unit, digits));
    return g_string_free(text, FALSE);
}

gboolean pl_verdict_is_shown(const PlVerdict *verdict)
{
    return !verdict->is_covered || verdict->successor;
}

char *pl_check_summary(const PlCheck *check)
{
    GString *text = g_string_new(NULL);
    for (PlStatus status = 0; status < PL_STATUS_COUNT; status++) {
        guint count = 0;
        for (guint i = 0; i < check->verdicts->len; i++)
            count += ((const PlVerdict *)check->verdicts->pdata[i])->status == status &&
                     pl_verdict_is_shown(check->verdicts->pdata[i]);
        if (count)
            g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", count,
                                   status == PL_STATUS_HOLDS && count > 1 ? "hold" : pl_status_name(status));
    }
    pl_put(text, " (tolerance ", pl_percent_text(check->options.tolerance, PL_ALL_DIGITS));
    if (check->options.shape_only && !check->job_contracts->len)
        pl_put(text, "; timings divided by a common factor of ",
               pl_number_text(check->speed_factor, COST_DIGITS));
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}
