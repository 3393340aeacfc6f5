#include "base/error.h"

GQuark pl_error_quark(void)
{
    return g_quark_from_static_string("perflaw-error");
}

gboolean pl_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PL_ERROR, 0, format, arguments));
    va_end(arguments);
    return FALSE;
}
