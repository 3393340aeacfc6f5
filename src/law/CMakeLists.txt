pkg_check_modules(GSL REQUIRED IMPORTED_TARGET gsl)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pl_module(law pl_base pl_profile PkgConfig::GSL PkgConfig::JANSSON)
