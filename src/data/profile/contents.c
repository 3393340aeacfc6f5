#include "data/profile/contents.h"

static void column_free(gpointer data)
{
    PlStoredColumn *column = data;
    g_free(column->name);
    g_ptr_array_unref(column->labels);
    g_free(column);
}

PlStoredFunction *pl_stored_function_new(gint64 id, const char *name)
{
    PlStoredFunction *function = g_new0(PlStoredFunction, 1);
    function->id = id;
    function->name = g_strdup(name);
    function->columns = g_ptr_array_new_with_free_func(column_free);
    function->thresholds = g_array_new(FALSE, FALSE, sizeof(double));
    return function;
}

void pl_stored_function_free(PlStoredFunction *function)
{
    g_free(function->name);
    g_free(function->location);
    g_free(function->left_out);
    g_ptr_array_unref(function->columns);
    g_array_unref(function->thresholds);
    g_free(function);
}

PlStoredColumn *pl_stored_function_add_column(PlStoredFunction *function, const char *name,
                                              const PlDescriptor *descriptor)
{
    PlStoredColumn *column = g_new0(PlStoredColumn, 1);
    column->name = g_strdup(name);
    column->descriptor = *descriptor;
    column->labels = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(function->columns, column);
    return column;
}

/* Features of all kinds share their names. */
char *pl_stored_column_key(const char *name, PlRole role)
{
    return g_strdup_printf("%u %s", pl_role_is_feature(role) ? PL_ROLE_NUMBER : role, name);
}
