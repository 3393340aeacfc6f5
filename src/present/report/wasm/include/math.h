/* math.h: stands in for libm. Most of it is the browser's Math. */
#pragma once

#undef NAN /* From clang 19 on, float.h may have defined these two. */
#undef INFINITY
#define NAN __builtin_nan("")
#define INFINITY __builtin_inf()
#define isnan __builtin_isnan
#define isfinite __builtin_isfinite
#define copysign __builtin_copysign
#define fabs __builtin_fabs
#define floor __builtin_floor
#define sqrt __builtin_sqrt
#define trunc __builtin_trunc

#define FROM_BROWSER(name) __attribute__((import_module("Math"), import_name(#name))) name
double FROM_BROWSER(asinh)(double x);
double FROM_BROWSER(exp)(double x);
double FROM_BROWSER(expm1)(double x);
double FROM_BROWSER(hypot)(double x, double y);
double FROM_BROWSER(log)(double x);
double FROM_BROWSER(log1p)(double x);
double FROM_BROWSER(log2)(double x);
double FROM_BROWSER(pow)(double x, double y);

double erfc(double x);
double fmax(double x, double y);
double fmin(double x, double y);
