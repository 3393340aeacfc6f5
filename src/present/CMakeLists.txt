pkg_check_modules(PACKERS REQUIRED IMPORTED_TARGET libprotobuf-c zlib)
pl_stage(present pl_analysis PkgConfig::PACKERS)

find_program(PROTOC_C protoc-c REQUIRED)
add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS export/pprof.proto
  COMMAND ${PROTOC_C} -I${CMAKE_CURRENT_SOURCE_DIR}/export --c_out=. pprof.proto)
target_sources(pl_present PRIVATE pprof.pb-c.c)
target_include_directories(pl_present SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, from the package libjs-chart.js")
file(GLOB page_parts CONFIGURE_DEPENDS report/page/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(OUTPUT ${page}
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${CHART_JS} -DPAGE=${page}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/report/page/bundle.cmake
  DEPENDS ${page_parts} ${CHART_JS} VERBATIM)
set_source_files_properties(report/page.S PROPERTIES
  OBJECT_DEPENDS ${page} COMPILE_DEFINITIONS PL_PAGE_PATH="${page}")
target_sources(pl_present PRIVATE report/page.S)
