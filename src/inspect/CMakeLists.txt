pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
find_library(IBERTY iberty REQUIRED)
pl_module(inspect pl_x86_64 pl_profile PkgConfig::LIBDW ${IBERTY})
