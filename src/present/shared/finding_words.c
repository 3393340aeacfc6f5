#include "present/shared/finding_words.h"

#include "base/text.h"
#include "data/law/growth.h"
#include "data/law/text.h"
#include "data/profile/context.h"

#include <math.h>
#include <string.h>

enum { FIGURE_DIGITS = 2 };
static const double WELL_EXPLAINED = 0.85;

gboolean pl_law_explains(const PlLaw *law)
{
    g_autoptr(GArray) growth = law->explained >= WELL_EXPLAINED ? pl_law_growth(law) : NULL;
    const PlGrowth *steepest = growth && growth->len ? &g_array_index(growth, PlGrowth, 0) : NULL;
    return steepest && steepest->is_settled && pl_factor_rises(&steepest->order);
}

static const PlComponent *only_component(const PlLaw *law)
{
    const PlCase *branch = law->cases->len == 1 ? law->cases->pdata[0] : NULL;
    return branch && !branch->when->len && branch->components->len == 1 ? branch->components->pdata[0] : NULL;
}

gboolean pl_law_fits_a_sentence(const PlLaw *law)
{
    return pl_law_explains(law) && only_component(law);
}

const char *pl_finding_subject(const PlFinding *finding)
{
    return finding->account->trend.power ? finding->account->trend_function : finding->account->function;
}

static gboolean is_own(const PlFinding *finding, const char *function)
{
    return g_str_equal(function, finding->account->function);
}

char *pl_power_words(double power, gboolean has_log)
{
    static const char *const names[] = { "constant", "linear", "quadratic", "cubic" };
    /* Caches pass for a logarithm, so a finding claims none. */
    if (has_log && power <= 1)
        return g_strdup(power == 1 ? "about linear" : "less than linear");
    if (power >= 0 && power < G_N_ELEMENTS(names) && power == floor(power))
        return g_strdup(names[(int)power]);
    g_autofree char *number = pl_number_text(power, FIGURE_DIGITS);
    return power < 1 ? g_strdup("less than linear") : g_strconcat("of power ", number, NULL);
}

/* One run shows this much if the calls differ in size, though not how their number goes with the job. */
static char *growth_of_a_call(const PlLaw *law)
{
    g_autoptr(GArray) all = law && pl_law_explains(law) ? pl_law_growth(law) : NULL;
    const PlGrowth *steepest = all && all->len ? &g_array_index(all, PlGrowth, 0) : NULL;
    if (!steepest || steepest->is_outgrown)
        return g_strdup("");
    g_autofree char *input = pl_input_text(&steepest->order);
    g_autofree char *power = steepest->order.base
                                 ? g_strdup("exponential")
                                 : pl_power_words(steepest->order.power, steepest->order.log > 0);
    return g_strdup_printf("; a %s is %s in %s", pl_names_program(law->function) ? "run" : "call", power,
                           input);
}

char *pl_finding_headline(const PlFinding *finding, const PlLaw *law)
{
    g_autofree char *growth = isnan(finding->power) ? growth_of_a_call(finding->across.size ? NULL : law)
                                                    : pl_power_words(finding->power, finding->across.has_log);
    return g_strdup_printf("%.0f%% of the %s%s%s", 100 * finding->share,
                           finding->is_simulated ? "instructions" : "time",
                           isnan(finding->power) ? "" : ", and ", growth);
}

/* "16,000" */
static char *count_text(double count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f", count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

static void append_times(GString *text, guint64 calls)
{
    if (calls)
        pl_put(text, ", ", calls == 1 ? g_strdup("once") : count_text((double)calls));
    g_string_append(text, calls > 1 ? " times." : ".");
}

char *pl_law_in_a_sentence(const PlLaw *law)
{
    g_autofree char *formula = pl_formula_text(&only_component(law)->formula, law->unit);
    g_autofree char *spread = pl_spread_text(&only_component(law)->spread, law->unit);
    return g_strconcat(formula, " ", spread, NULL);
}

static void append_law(GString *text, const PlFinding *finding, const PlLaw *law)
{
    if (!law || !pl_law_fits_a_sentence(law))
        return;
    /* A walk that outgrows the caches is fitted with logarithms. Its trend says what was seen, and no more.
     */
    g_autoptr(GArray) growth = pl_law_growth(law);
    if (finding->account->trend.power && g_array_index(growth, PlGrowth, 0).order.log)
        return;
    if (pl_names_program(law->function))
        g_string_append(text, "A whole run");
    else
        g_string_append_printf(text, "Each call%s%s", is_own(finding, law->function) ? "" : " of ",
                               is_own(finding, law->function) ? "" : law->function);
    pl_put(text, " costs ", pl_law_in_a_sentence(law));
    g_string_append(text, finding->is_simulated ? ", in instructions.\n" : ".\n");
}

static char *factor_text(double factor)
{
    return factor < 10 ? pl_number_text(factor, FIGURE_DIGITS)
                       : count_text(pl_round_digits(factor, FIGURE_DIGITS));
}

static const char *as_much(const PlFinding *finding)
{
    return finding->is_simulated ? "as many instructions" : "as long";
}

static void append_unsettled(GString *text, const PlFinding *finding)
{
    const PlRunGrowth *across = &finding->across;
    if (!across->size)
        return;
    double range = across->seen.high / across->seen.low;
    g_autofree char *larger = factor_text(range), *longer = factor_text(pow(range, across->slope));
    g_string_append_printf(text,
                           "Over %u runs, %s times the %s took about %s times %s. That settles no power.\n",
                           across->runs, larger, across->size, longer, as_much(finding));
}

static void append_growth(GString *text, const PlFinding *finding)
{
    const PlAccount *account = finding->account;
    const PlRunGrowth *across = &finding->across;
    if (finding->source == PL_GROWTH_ACROSS_RUNS) {
        g_string_append_printf(text, "Measured over %u runs, with %s", across->runs, across->size);
        pl_put(text, " from ",
               across->seen.low >= 1 ? count_text(across->seen.low)
                                     : pl_number_text(across->seen.low, FIGURE_DIGITS));
        pl_put(text, " to ",
               across->seen.high >= 10 ? count_text(across->seen.high)
                                       : pl_number_text(across->seen.high, FIGURE_DIGITS));
    } else if (finding->source == PL_GROWTH_WITHIN_RUN) {
        const char *unit = finding->is_simulated ? "" : "ns";
        gboolean own = is_own(finding, account->trend_function);
        g_string_append_printf(text, "%s%s get steadily %s through the run",
                               own ? "Its calls" : "The calls of ", own ? "" : account->trend_function,
                               account->trend.rises ? "dearer" : "cheaper");
        pl_put(text, ", from ", pl_total_text(account->trend.first, unit, FIGURE_DIGITS));
        pl_put(text, " to ", pl_total_text(account->trend.last, unit, FIGURE_DIGITS));
    } else {
        append_unsettled(text, finding);
        return;
    }
    pl_put(text, ". Ten times the job: about ", factor_text(pow(10, finding->power)));
    g_string_append_printf(text, " times %s.\n", as_much(finding));
}

static void append_passes(GString *text, const PlFinding *finding)
{
    if (!finding->rereads)
        return;
    pl_put(text, "It reads the same ",
           pl_quantity_text(finding->account->loading.distinct, "B", FIGURE_DIGITS));
    pl_put(text, " about ", factor_text(finding->passes));
    g_string_append(text, isnan(finding->power) ? " times over. If both grow with the job, it is quadratic.\n"
                                                : " times over.\n");
}

static void append_portion(GString *text, const char *before, const PlPortion *portion, const char *at)
{
    if (!portion)
        return;
    g_string_append_printf(text, "%s%s", before, portion->name);
    if (portion->line) {
        const char *slash = strrchr(portion->line, '/');
        g_string_append_printf(text, " (%s%s)", at, slash ? slash + 1 : portion->line);
    }
    append_times(text, portion->calls);
    g_string_append_c(text, '\n');
}

static void append_library(GString *text, const PlPortion *library)
{
    if (g_str_has_prefix(library->name, "ld-"))
        g_string_append(text, "Most of it is in the dynamic loader.\n");
    else if (library->line)
        g_string_append_printf(text, "Most of it is in %s, through calls such as %s.\n", library->name,
                               library->line);
    else
        g_string_append_printf(text, "Most of it is in %s, which `--library '%s'` would probe.\n",
                               library->name, library->name);
}

static void append_whereabouts(GString *text, const PlFinding *finding)
{
    gboolean is_nameless = pl_names_program(finding->account->function);
    append_portion(text,
                   is_nameless ? "Most of it is in code that has no name, " : "Most of it is in the inlined ",
                   finding->place, "");
    append_portion(text, finding->place ? "There, it is in calls of " : "Most of it is in calls of ",
                   finding->library_call, "at ");
    if (finding->spent != PL_IN_USER_CODE)
        g_string_append(text, finding->spent == PL_IN_KERNEL
                                  ? "Most of it is in the kernel: system calls and page faults.\n"
                                  : "Most of it is spent waiting, off the processor.\n");
    else if (finding->unprobed_library && !finding->library_call)
        append_library(text, finding->unprobed_library);
    else if (is_nameless)
        g_string_append(text,
                        "To see its functions, keep the program's symbols or install its debug package.\n");
}

GStrv pl_finding_sentences(const PlFinding *finding, const PlLaw *law)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_law(text, finding, law);
    append_growth(text, finding);
    append_passes(text, finding);
    append_whereabouts(text, finding);
    append_portion(text, "Called from ", finding->caller, "");
    return g_strsplit(g_strchomp(text->str), "\n", -1);
}
