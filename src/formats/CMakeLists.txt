find_library(CSV_LIBRARY csv REQUIRED)
pl_module(formats pl_profile pl_law pl_analyse pl_inspect ${CSV_LIBRARY})

pkg_check_modules(PPROF REQUIRED IMPORTED_TARGET libprotobuf-c zlib)
find_program(PROTOC_C protoc-c REQUIRED)
add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS pprof.proto
  COMMAND ${PROTOC_C} -I${CMAKE_CURRENT_SOURCE_DIR} --c_out=. pprof.proto)
target_sources(pl_formats PRIVATE pprof.pb-c.c)
target_include_directories(pl_formats SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pl_formats PUBLIC PkgConfig::PPROF)
