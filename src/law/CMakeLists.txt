pkg_check_modules(GSL REQUIRED IMPORTED_TARGET gsl)
pl_module(law pl_base pl_profile PkgConfig::GSL)
