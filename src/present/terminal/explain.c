#include "present/terminal/explain.h"

#include "base/text.h"
#include "data/law/text.h"
#include "present/shared/excess_words.h"
#include "present/terminal/graph.h"

#include <math.h>

enum { DIGITS = 3 };
/* A machine that differs by less is not worth a mention. */
static const double LEAST_SPEED_CHANGE = 0.05;

static const PlStep *step_at(const PlExplanation *explanation, guint index)
{
    return &g_array_index(explanation->path, PlStep, index);
}

static void append_cost(GString *text, const char *words, double cost, const char *unit)
{
    pl_put(text, words, pl_total_text(cost, unit, DIGITS));
}

static void append_count(GString *text, const char *words, double calls)
{
    if (calls == 1)
        g_string_append_printf(text, "%sonce", words);
    else
        pl_put(text, words, pl_number_text(calls, calls >= 1000 ? (int)log10(calls) + 1 : DIGITS));
    g_string_append(text, calls == 1 ? "" : " times");
}

/* The formula that most calls follow. */
static const PlFormula *usual_formula(const PlLaw *law)
{
    const PlFormula *best = NULL;
    double most = -1;
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        for (guint k = 0; k < branch->components->len; k++) {
            const PlComponent *component = branch->components->pdata[k];
            double share =
                (component->formula.terms->len > 0) + fmax(branch->share, 0) * component->probability;
            best = share > most ? &component->formula : best;
            most = fmax(most, share);
        }
    }
    return best;
}

static char *count_formula_text(const PlFormula *formula)
{
    const PlTerm *only = formula->terms->len == 1 ? &g_array_index(formula->terms, PlTerm, 0) : NULL;
    return only && only->coefficient == 1 && !formula->intercept ? pl_shape_text(only)
                                                                 : pl_formula_text(formula, "");
}

static void append_growth(GString *text, const PlFormula *formula, const char *unit)
{
    static const char *const orders[] = { "logarithmic", "linear", "quadratic", "cubic" };
    const PlTerm *only = formula->terms->len == 1 ? &g_array_index(formula->terms, PlTerm, 0) : NULL;
    const PlFactor *factor = only && only->factor_count == 1 ? only->factors : NULL;
    for (guint power = 0; factor && power < G_N_ELEMENTS(orders); power++) {
        if (factor->power == power && factor->log == !power) {
            g_autofree char *input = pl_input_text(factor);
            g_string_append_printf(text, ", and each call is %s in %s: ", orders[power], input);
            pl_put(text, "", pl_formula_text(formula, unit));
            return;
        }
    }
    pl_put(text, ", and each call takes ", pl_formula_text(formula, unit));
}

static const char *verb_for(const char *unit)
{
    return g_str_equal(unit, "ns") ? "takes " : "costs ";
}

static void append_calls(GString *text, const PlStep *step, const char *unit)
{
    if (step->is_more_often) {
        pl_put(text, "is called ", count_formula_text(usual_formula(step->calls_law)));
        g_string_append(text, " times");
    } else if (isnan(step->calls)) {
        append_cost(text, verb_for(unit), step->total, unit);
        g_string_append(text, " in all");
    } else {
        append_count(text, "is called ", step->calls);
    }
    if (step->is_costlier)
        append_growth(text, usual_formula(step->each_law), unit);
    else if (!isnan(step->each))
        append_cost(g_string_append(text, ", and a call "), verb_for(unit), step->each, unit);
}

static void append_change(GString *text, const PlStep *step, const char *unit)
{
    gboolean is_by_call = !isnan(step->each + step->old_each);
    append_cost(text, verb_for(unit), is_by_call ? step->each : step->total, unit);
    append_cost(text, is_by_call ? " a call, against " : " in all, against ",
                is_by_call ? step->old_each : step->old_total, unit);
    if (isnan(step->calls + step->old_calls) ||
        fabs(step->calls - step->old_calls) <= LEAST_SPEED_CHANGE * step->calls)
        return;
    append_count(text, ", and is called ", step->calls);
    if (step->old_calls)
        append_count(text, ", against ", step->old_calls);
    else
        g_string_append(text, ", and was not before");
}

char *pl_step_text(const PlExplanation *explanation, guint index)
{
    const PlStep *step = step_at(explanation, index);
    const char *unit = explanation->unit;
    GString *text = g_string_new(NULL);
    if (explanation->is_change)
        append_change(text, step, unit);
    else if (index)
        append_calls(text, step, unit);
    else
        append_cost(text, verb_for(unit), isnan(step->each) ? step->total : step->each, unit);
    if (!explanation->is_change && !index)
        g_string_append(text, isnan(step->each) ? " in all" : " a call");
    return g_string_free(text, FALSE);
}

/* "92% of parse's term in n^2" */
static void append_share(GString *text, const PlExplanation *explanation, double share, const PlStep *of,
                         gboolean is_named)
{
    g_string_append_printf(text, "%.0f%% of ", 100 * share);
    g_autofree char *shape = of->term ? pl_shape_text(of->term) : NULL;
    g_autofree char *whose = is_named ? g_strconcat(of->function, "'s", NULL) : g_strdup("its");
    if (explanation->is_change)
        g_string_append(text, "the change");
    else if (shape)
        g_string_append_printf(text, "%s term in %s", whose, shape);
    else
        g_string_append_printf(text, "%s %s", whose,
                               of->is_costlier                        ? "growth"
                               : g_str_equal(explanation->unit, "ns") ? "time"
                                                                      : "cost");
}

static void append_repetition(GString *text, const PlStep *caller, const PlStep *callee)
{
    g_string_printf(text, "The change starts in %s, which calls %s", caller->function, callee->function);
    if (isnan(callee->calls + callee->old_calls)) {
        g_string_append(text, callee->total > callee->old_total ? " more often" : " less often");
        return;
    }
    append_count(text, " ", callee->calls);
    if (callee->old_calls)
        append_count(text, ", against ", callee->old_calls);
    else
        g_string_append(text, ", and did not before");
}

char *pl_conclusion_text(const PlExplanation *explanation)
{
    const PlStep *last = step_at(explanation, explanation->path->len - 1), *repeated = &explanation->repeated;
    const char *start = explanation->is_change ? "change starts" : "path ends";
    GString *text = g_string_new(NULL);
    if (explanation->is_change && !explanation->has_changed) {
        g_string_printf(text, "Nothing in or under %s changed by more than runs usually differ",
                        last->function);
    } else if (repeated->function) {
        append_repetition(text, last, repeated);
    } else if (last->is_library && explanation->path->len > 1) {
        g_string_printf(text, "The %s in %s, whose calls of the library function %s hold ", start,
                        last[-1].function, last->function);
        append_share(text, explanation, last->share, last - 1, FALSE);
    } else {
        g_string_printf(text, "The %s in %s, whose own code holds ", start, last->function);
        append_share(text, explanation, explanation->own_share, last, FALSE);
        g_string_append(text, explanation->own_share < 0.5 ? "; no one callee has most of the rest" : "");
    }
    g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}

static void append_step(GString *text, const PlExplanation *explanation, guint index)
{
    const PlStep *step = step_at(explanation, index);
    g_string_append_printf(text, "%s%s", index ? "-> " : "", step->function);
    pl_graph_append_location(text, step->location);
    if (step->called_at)
        pl_graph_append_location(g_string_append(text, "  called at"), step->called_at);
    if (index) {
        append_share(g_string_append(text, "\n     holds "), explanation, step->share, step - 1, TRUE);
    }
    g_autofree char *sentence = pl_step_text(explanation, index);
    g_string_append_printf(text, "%s%s\n", *sentence ? "\n     " : "", sentence);
    g_auto(GStrv) lines = step->term ? pl_law_lines(step->law) : NULL;
    for (char **line = lines; line && *line; line++)
        g_string_append_printf(text, "%9s %s\n", line == lines ? "law:" : "", *line);
}

static void append_unchanged(GString *text, const GArray *unchanged, const char *unit)
{
    for (guint i = 0; i < unchanged->len; i++) {
        const PlStep *step = &g_array_index(unchanged, PlStep, i);
        g_string_append_printf(text, "%s  %s ", i ? "" : "\nCostly, but passed over:\n", step->function);
        append_change(text, step, unit);
        g_string_append_c(text, '\n');
    }
}

static void append_outlook(GString *text, const PlGrowingFunction *growth, const char *unit)
{
    for (guint i = 0; i < growth->term->factor_count; i++) {
        const PlFactor *factor = &growth->term->factors[i];
        if (factor->base) {
            pl_put(text, ", and each further ", pl_input_text(factor));
            pl_put(text, " multiplies that by ", pl_number_text(factor->base, PL_ALL_DIGITS));
            return;
        }
    }
    append_cost(text, ", and one ten times as large may take ", growth->tenfold_range.low, unit);
    append_cost(text, " to ", growth->tenfold_range.high, unit);
}

static void append_growing(GString *text, const GArray *growing, const char *unit)
{
    for (guint i = 0; i < growing->len; i++) {
        const PlGrowingFunction *growth = &g_array_index(growing, PlGrowingFunction, i);
        g_string_append_printf(text, "%s  %s", i ? "" : "\nGrowing fastest:\n", growth->node->name);
        pl_put(text, "  as ", pl_shape_text(growth->term));
        pl_graph_append_location(text, growth->node->location);
        append_cost(text, "\n     ", growth->node->total_ns, unit);
        append_cost(text, " in all; its largest call takes ", growth->largest_ns, unit);
        append_outlook(text, growth, unit);
        g_string_append_c(text, '\n');
    }
}

char *pl_explanation_text(const PlExplanation *explanation)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < explanation->path->len; i++)
        append_step(text, explanation, i);
    pl_put(text, "\n", pl_conclusion_text(explanation));
    g_string_append_c(text, '\n');
    if (explanation->has_changed && isfinite(explanation->excess.error)) {
        g_autofree char *excess = pl_excess_words(explanation->excess, explanation->unit);
        g_string_append_printf(text, "In all, %s has changed by %s.\n", step_at(explanation, 0)->function,
                               excess);
    }
    if (explanation->is_change && fabs(explanation->speed - 1) > LEAST_SPEED_CHANGE)
        g_string_append_printf(text,
                               "The usual function takes %.2f times as long as before, which is put down to "
                               "the machine.\n",
                               explanation->speed);
    for (guint i = 0; i < explanation->notes->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)explanation->notes->pdata[i]);
    append_unchanged(text, explanation->unchanged, explanation->unit);
    append_growing(text, explanation->growing, explanation->unit);
    return pl_printable(g_string_free(text, FALSE));
}
