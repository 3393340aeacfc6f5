#include "data/profile/packing.h"

#include <math.h>
#include <string.h>

enum { MISSING, REAL, FIRST_INTEGER, MORE = 0x80 };
#define MOST_INTEGER 0x1p53

size_t pl_pack(const double *values, size_t count, guint8 *bytes)
{
    guint8 *end = bytes;
    while (count && isnan(values[count - 1]))
        count--;
    for (const double *value = values; value < values + count; value++) {
        if (isnan(*value)) {
            *end++ = MISSING;
        } else if (fabs(*value) > MOST_INTEGER || *value != (double)(gint64)*value) {
            *end++ = REAL;
            end = mempcpy(end, value, sizeof *value);
        } else {
            guint64 code = ((guint64)fabs(*value) << 1 | (*value < 0)) + FIRST_INTEGER;
            for (; code >= MORE; code >>= 7)
                *end++ = code | MORE;
            *end++ = code;
        }
    }
    return end - bytes;
}

gboolean pl_unpack(const guint8 *bytes, size_t size, double *values, size_t count)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        guint64 code = MISSING;
        for (unsigned shift = 0; used < size; shift += 7) {
            code |= (guint64)(bytes[used] & ~MORE) << shift;
            if (!(bytes[used++] & MORE))
                break;
            if (shift > 49 || used == size)
                return FALSE;
        }
        if (code == REAL) {
            if (size - used < sizeof(double))
                return FALSE;
            memcpy(&values[i], bytes + used, sizeof(double));
            used += sizeof(double);
            if (!isfinite(values[i]))
                return FALSE;
        } else {
            guint64 magnitude = (code - FIRST_INTEGER) >> 1;
            values[i] = code == MISSING ? NAN : code & 1 ? -(double)magnitude : (double)magnitude;
        }
    }
    return used == size;
}
