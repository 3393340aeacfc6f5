/* parameter.h: one `--each NAME=VALUES` of a sweep. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;
    GPtrArray *values;           /**< char *: a list's, or those of a range so far. */
    gboolean is_range, is_whole; /**< The second: its values are integers. */
    double low, high;            /**< Of a range. The second is INFINITY if it is open. */
} PlParameter;

/** An array that owns a PlParameter for each of @texts. Each must be named, as {NAME}, in a word of @command.
 */
GPtrArray *pl_parameters_parse(char *const *texts, char *const *command, GError **error);

/** The index in @parameter's values of the one nearest to @value that it can take. It is added if need be. */
guint pl_parameter_add_value(PlParameter *parameter, double value);

/** @word with each {NAME} replaced by the value at that parameter's place in @point. Values are not searched
 * again. */
char *pl_parameters_substitute(const GPtrArray *parameters, const guint *point, const char *word);
