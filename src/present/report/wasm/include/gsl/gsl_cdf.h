/* gsl_cdf.h: stands in for GSL's inverse of the normal distribution. */
#pragma once

double gsl_cdf_ugaussian_Pinv(double p);
