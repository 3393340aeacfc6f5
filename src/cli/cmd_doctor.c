#include "base/json.h"
#include "capture/doctor/examined_file.h"
#include "capture/doctor/trials.h"
#include "cli/commands.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { INDENT = 10, WIDTH = 100 };

static gboolean as_json;

static const GOptionEntry options[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL },
    { 0 },
};

typedef struct {
    const PlTechnique *technique;
    double costs[PL_MOST_TRIALS];
    PlSuitability machine, file;
} Outcome;

static void print_field(const char *title, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = printf("  %-*s", INDENT - 3, title);
    for (char **word = words; *word; word++) {
        if (column > INDENT && column + 1 + strlen(*word) > WIDTH)
            column = printf("\n%*s", INDENT - 1, "") - 1;
        column += printf(" %s", *word);
    }
    putchar('\n');
}

static void print_suitability(const char *title, PlSuitability suitability, const char *yes, const char *no)
{
    g_autofree char *text =
        g_strconcat(suitability.works ? yes : no, suitability.detail ? ": " : NULL, suitability.detail, NULL);
    print_field(title, text);
}

static void print_outcome(const Outcome *outcome, const PlExaminedFile *examined)
{
    const PlTechnique *technique = outcome->technique;
    printf("%s (%s)\n", technique->title, technique->kind);
    print_field("gives", technique->gives);
    print_field("needs", technique->needs);
    for (guint i = 0; i < PL_MOST_TRIALS && !isnan(outcome->costs[i]); i++) {
        double cost = outcome->costs[i];
        g_autofree char *text = g_strdup_printf("%.*f%s %s", cost < 10, cost, technique->trials[i].unit,
                                                technique->trials[i].what);
        print_field(i ? "" : "costs", text);
    }
    print_suitability("here", outcome->machine, "works", "does not work");
    if (examined)
        print_suitability("file", outcome->file, "suits it", "does not suit it");
    if (outcome->machine.works && (!examined || outcome->file.works))
        print_field("try", technique->usage);
    putchar('\n');
}

static json_t *suitability_json(PlSuitability suitability)
{
    return json_pack("{sb so*}", "works", suitability.works, "detail", pl_text_json(suitability.detail));
}

static json_t *outcome_json(const Outcome *outcome, const PlExaminedFile *examined)
{
    const PlTechnique *technique = outcome->technique;
    json_t *costs = json_object();
    for (guint i = 0; i < PL_MOST_TRIALS && !isnan(outcome->costs[i]); i++)
        json_object_set_new(
            costs, technique->trials[i].key,
            json_pack("{sf ss}", "value", outcome->costs[i], "unit", technique->trials[i].unit));
    return json_pack("{ss ss ss ss so so so*}", "name", technique->key, "kind", technique->kind, "gives",
                     technique->gives, "needs", technique->needs, "costs", costs, "machine",
                     suitability_json(outcome->machine), "file",
                     examined ? suitability_json(outcome->file) : NULL);
}

static int run(char **operands, char **program)
{
    const char *name = *operands || !program ? *operands : *program;
    if (*operands && (operands[1] || program)) {
        pl_cli_say("name one program at most, as in `perflaw doctor ./program`");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(PlExaminedFile) examined = name ? pl_examined_file_open(name, &error) : NULL;
    if (error)
        return pl_cli_fail(error);

    json_auto_t *techniques = json_array();
    g_autoptr(GArray) all = pl_techniques_list();
    for (guint i = 0; i < all->len; i++) {
        const PlTechnique *technique = &g_array_index(all, PlTechnique, i);
        Outcome outcome = { .technique = technique };
        pl_cli_progress("trying: %s", technique->title);
        outcome.machine = pl_trials_run(technique, outcome.costs);
        if (examined)
            outcome.file = pl_technique_examine(technique, examined);
        pl_cli_progress_end();
        if (as_json)
            json_array_append_new(techniques, outcome_json(&outcome, examined));
        else
            print_outcome(&outcome, examined);
        g_free(outcome.machine.detail);
        g_free(outcome.file.detail);
    }
    if (as_json) {
        json_auto_t *root = json_pack("{sO}", "ways", techniques);
        json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
        putchar('\n');
    } else {
        puts("Costs were measured just now. By default every call is counted, and as many are measured as "
             "fit\n"
             "in 1% of the program's time.");
    }
    return PL_EXIT_OK;
}

const PlCommand pl_cmd_doctor = {
    .name = "doctor",
    .summary = "Try each way of measuring: what it gives, what it costs, whether it works here",
    .operands = "[BINARY]",
    .description =
        "Tries patching, regions, block counts, simulation, PHP, sampling and hardware counters on a small "
        "program of "
        "its own. It prints what each needs, and what it costs on this machine at this moment. Given a "
        "program, library or script, which it reads and does not run, it also says which ways suit that.",
    .examples = "# What works on this machine\n"
                "perflaw doctor\n"
                "# And on this program\n"
                "perflaw doctor ./program",
    .statuses = "0 Whatever it finds.\n"
                "2 BINARY could not be read, or an option is wrong.",
    .options = options,
    .run = run,
};
