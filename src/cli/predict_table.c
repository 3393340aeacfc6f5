#include "cli/predict_table.h"

#include "base/error.h"
#include "cli/cli.h"
#include "formats/questions.h"
#include "law/predict.h"
#include "views/prediction.h"

#include <math.h>
#include <stdio.h>

#define FUNCTION_TITLE "function"

typedef struct {
    PlQuestions *questions;
    const GArray *levels;
    double *answers;
    size_t answered, outside;
    const char *absent; /* A feature that a row needed and that has no column. */
} Job;

static gboolean read_row(Job *job, size_t row, const PlLaw *law, const GPtrArray *features, PlCalls *call,
                         GError **error)
{
    for (guint i = 0; i < features->len; i++) {
        int column = pl_questions_column(job->questions, features->pdata[i]);
        const char *text = pl_questions_text(job->questions, row, column);
        gboolean label = text && pl_law_has_labels(law, features->pdata[i]);
        double number = NAN;
        if (!label && !pl_questions_number(job->questions, row, column, &number, error))
            return FALSE;
        if (text || pl_column_find(call->features, features->pdata[i]))
            pl_calls_set_feature(call, 0, features->pdata[i], label ? text : NULL,
                                 isfinite(number) ? number : NAN);
        if (column < 0)
            job->absent = features->pdata[i];
    }
    return TRUE;
}

static gboolean answer_rows(Job *job, const PlLaw *law, int function_column, GError **error)
{
    g_autoptr(GPtrArray) features = pl_law_features(law);
    g_autoptr(PlCalls) call = pl_calls_new(law->function, 1);
    PlRow inputs = { call->features, 0 };
    for (size_t row = 0; row < pl_questions_count(job->questions); row++) {
        if (function_column >= 0 &&
            g_strcmp0(pl_questions_text(job->questions, row, function_column), law->function) != 0)
            continue;
        if (!read_row(job, row, law, features, call, error))
            return FALSE;
        double *answers = job->answers + row * job->levels->len;
        for (guint i = 0; i < job->levels->len; i++)
            answers[i] = pl_predict_quantile(law, inputs, g_array_index(job->levels, double, i));
        if (isfinite(answers[0])) {
            job->answered++;
            job->outside +=
                pl_first_unseen(law, law->cases->pdata[pl_law_find_case(law, inputs)], inputs) != NULL;
        }
    }
    return TRUE;
}

static gboolean print_answers(const Job *job, const char *path, GError **error)
{
    size_t rows = pl_questions_count(job->questions);
    if (!job->answered && job->absent)
        return pl_fail(error, "%s has no column called '%s', which the law needs", path, job->absent);
    if (!job->answered)
        return pl_fail(error, "no row of %s has a function and features that the laws cover", path);
    g_auto(GStrv) titles = g_new0(char *, job->levels->len + 1);
    for (guint i = 0; i < job->levels->len; i++)
        titles[i] = pl_level_name(g_array_index(job->levels, double, i));
    g_autofree char *text = pl_questions_answered(job->questions, titles, job->answers, error);
    if (!text)
        return FALSE;
    fputs(text, stdout);
    if (job->absent)
        pl_cli_say("%s has no column called '%s', so that counts as missing", path, job->absent);
    if (job->answered < rows)
        pl_cli_say("%zu of %zu rows have no prediction: no law or case covers them, or a feature is missing",
                   rows - job->answered, rows);
    if (job->outside)
        pl_cli_say("%zu of %zu rows are outside the seen range, so their intervals are wider", job->outside,
                   rows);
    return TRUE;
}

gboolean pl_cli_predict_table(const GPtrArray *laws, const char *path, const GArray *levels, GError **error)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    g_ptr_array_add(titles, FUNCTION_TITLE);
    g_ptr_array_add(titles, ((PlLaw *)laws->pdata[0])->metric);
    for (guint i = 0; i < laws->len; i++)
        g_ptr_array_extend_and_steal(titles, pl_law_features(laws->pdata[i]));
    g_autoptr(PlQuestions) questions = pl_questions_load(path, titles, error);
    if (!questions)
        return FALSE;
    int function_column = pl_questions_column(questions, FUNCTION_TITLE);
    if (function_column < 0 && laws->len > 1)
        return pl_fail(
            error, "%s has no `function` column, and the laws are for several; name one after the law file",
            path);
    size_t count = pl_questions_count(questions) * levels->len;
    g_autofree double *answers = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        answers[i] = NAN;
    Job job = { .questions = questions, .levels = levels, .answers = answers };
    for (guint i = 0; i < laws->len; i++) {
        if (!answer_rows(&job, laws->pdata[i], function_column, error))
            return FALSE;
    }
    return print_answers(&job, path, error);
}
