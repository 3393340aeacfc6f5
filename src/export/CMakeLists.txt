pl_module(export pl_graph pl_profile)

pkg_check_modules(PPROF REQUIRED IMPORTED_TARGET libprotobuf-c zlib)
find_program(PROTOC_C protoc-c REQUIRED)
add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS pprof.proto
  COMMAND ${PROTOC_C} -I${CMAKE_CURRENT_SOURCE_DIR} --c_out=. pprof.proto)
target_sources(pl_export PRIVATE pprof.pb-c.c)
target_include_directories(pl_export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pl_export PUBLIC PkgConfig::PPROF)
