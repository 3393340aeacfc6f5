/* raw_table.h: a table of inputs to predict for. Unlike a table of measurements it need hold no cost, and it
 * keeps every cell as typed, so that it can be written again with the answers beside it. */
#pragma once

#include "data/profile/calls.h"

typedef struct PlQuestions PlQuestions;

/** Reads @path, or standard input for "-". The header is the first row with one of the @titles (char *). */
PlQuestions *pl_questions_load(const char *path, const GPtrArray *titles, GError **error);
void pl_questions_free(PlQuestions *questions); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlQuestions, pl_questions_free)

size_t pl_questions_count(const PlQuestions *questions);
/** The column with @title, or else with it in another letter case; -1 if there is none. */
int pl_questions_column(const PlQuestions *questions, const char *title);
/** A cell's text; NULL if it is empty, or if @column is -1. */
const char *pl_questions_text(const PlQuestions *questions, size_t row, int column);
/** A cell's number; NAN where pl_questions_text() is NULL. */
gboolean pl_questions_number(PlQuestions *questions, size_t row, int column, double *number, GError **error);

/** The table with further columns: @answers holds a row of numbers, one for each of @titles, for each row.
 * Fails if it is in doubt what the commas and points in the numbers read so far meant. */
char *pl_questions_answered(const PlQuestions *questions, char *const *titles, const double *answers,
                            GError **error);
