pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(GSL REQUIRED IMPORTED_TARGET gsl)
find_library(CSV_LIBRARY csv REQUIRED)
find_package(ZLIB REQUIRED)
# Only its headers: fleet/libcurl.c loads it on demand.
pkg_check_modules(CURL REQUIRED libcurl)
pl_stage(data pl_base PkgConfig::SQLITE PkgConfig::GSL ${CSV_LIBRARY} ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(pl_data SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
