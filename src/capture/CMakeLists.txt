pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
find_library(IBERTY iberty REQUIRED)
find_library(ZYDIS Zydis REQUIRED)
pl_stage(capture pl_data PkgConfig::LIBDW ${IBERTY} ${ZYDIS})
