#include "analysis/infer/prepare/screening.h"

#include <math.h>
#include <stdint.h>

/* Where Linux puts position-independent programs, their heaps, libraries and stacks. */
static const double LEAST_ADDRESS = 0x55p40, GREATEST_ADDRESS = 0x1p47, LEAST_WIDE = 0x1p32;
static const double ARGUMENT_ADDRESSES = 0.95, FIELD_ADDRESSES = 0.5;
/* Arbitrary bits read as an int are nearly always large. Real fields seldom leap there from small values. */
static const double GREATEST_SMALL = 0x1p16, LEAST_LARGE = 0x1p20, LEAST_HUGE = 0x1p28;
/* Threads record their calls a little out of order, and some totals give a little back. */
static const double MOST_FALLS_PER_RISE = 0.3;

/* Of the values that need more than 32 bits. */
static double share_of_addresses(const double *values, size_t n)
{
    size_t wide = 0, addresses = 0;
    for (size_t i = 0; i < n; i++) {
        wide += fabs(values[i]) >= LEAST_WIDE;
        addresses += values[i] >= LEAST_ADDRESS && values[i] < GREATEST_ADDRESS;
    }
    return wide ? (double)addresses / (double)wide : 0;
}

static gboolean is_wild(const double *values, size_t n)
{
    double low = 0, high = 0, least_huge = INFINITY;
    size_t small = 0, middling = 0;
    for (size_t i = 0; i < n; i++) {
        double size = fabs(values[i]);
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
        least_huge = size >= LEAST_HUGE && size < least_huge ? size : least_huge;
        small += size > 0 && size <= GREATEST_SMALL;
        middling += size > GREATEST_SMALL && size < LEAST_HUGE;
    }
    gboolean far_below_zero =
        low < -LEAST_LARGE && (high > LEAST_LARGE || (low > INT32_MIN + GREATEST_SMALL));
    /* One huge value alone is a sentinel, such as INT_MAX for no limit. */
    return far_below_zero || (small && !middling && least_huge < fmax(high, -low));
}

static gboolean keeps_growing(const double *values, size_t n)
{
    double last = NAN, rises = 0, falls = 0;
    for (size_t i = 0; i < n; i++) {
        rises += values[i] > last;
        falls += values[i] < last;
        last = isnan(values[i]) ? last : values[i];
    }
    return rises > 0 && falls <= MOST_FALLS_PER_RISE * rises;
}

PlFeatureCategory pl_screen_feature(const PlDescriptor *feature, const double *values, size_t n)
{
    /* The caller chose the arguments; fields and globals are whatever memory held. But an integer argument
     * may carry a pointer, as a uintptr_t does. */
    double addresses = share_of_addresses(values, n);
    if (pl_is_argument(feature))
        return addresses > ARGUMENT_ADDRESSES ? PL_CATEGORY_ADDRESS : PL_CATEGORY_ORDINARY;
    if (addresses > FIELD_ADDRESSES || feature->hints & PL_HINT_HASH)
        return PL_CATEGORY_ADDRESS;
    if (is_wild(values, n))
        return PL_CATEGORY_GARBAGE;
    /* Values cannot tell a total from the size of a container that only fills, so the name must. */
    if (feature->hints & PL_HINT_BOOKKEEPING ||
        (keeps_growing(values, n) && feature->hints & PL_HINT_RUNNING_TOTAL))
        return PL_CATEGORY_COUNTER;
    return PL_CATEGORY_ORDINARY;
}
