/* table_cells.h: reads a table's cells as numbers or labels, and gathers them into one function's column.
 * Which of the two a column holds, and how its numbers are written, is known only at the table's end. */
#pragma once

#include "data/profile/calls.h"

/** A cell's place, and its text for a message. A line of 0 means none. */
typedef struct {
    size_t line;
    guint column;
    char text[24];
} PlCellPlace;

/** The first cell of each way of writing a number that a table has had. */
typedef struct {
    PlCellPlace point, comma;             /**< Surely decimal marks, as in 1.5 and 1,5. */
    PlCellPlace maybe_point, maybe_comma; /**< They could also mark thousands, as in 1.500 and 1,500. */
} PlDecimalMarks;

/** Reads a number written with a decimal point or comma, and notes which in @marks. */
gboolean pl_cell_number(const char *text, size_t line, guint column, PlDecimalMarks *marks, double *number);
/** Fails if it cannot be told what the marks of a table with this @separator mean. */
gboolean pl_decimal_marks_check(const PlDecimalMarks *marks, char separator, GError **error);

/** Whether @text stands for no value, as NA does. */
gboolean pl_cell_is_missing(const char *text);
/** Reads "true" as 1 and "false" as 0, in any letter case. */
gboolean pl_cell_truth(const char *text, double *number);

typedef struct PlCells PlCells;
PlCells *pl_cells_new(void);
void pl_cells_free(PlCells *cells); /**< Accepts NULL. */

/** Rows come in rising order, and those that are left out are missing. */
void pl_cells_add_number(PlCells *cells, size_t row, double number);
void pl_cells_add_text(PlCells *cells, size_t row, const char *text, size_t line, guint column);

/** Moves the cells into @column, which has @rows. Fails if a few stray words are among numbers. */
gboolean pl_cells_finish(PlCells *cells, size_t rows, PlColumn *column, GError **error);
