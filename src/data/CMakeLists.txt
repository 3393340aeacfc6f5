pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(GSL REQUIRED IMPORTED_TARGET gsl)
find_library(CSV_LIBRARY csv REQUIRED)
pl_stage(data pl_base PkgConfig::SQLITE PkgConfig::GSL ${CSV_LIBRARY})
