pl_module(report pl_views)

find_package(ZLIB REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, from the package libjs-chart.js")
file(GLOB page_parts CONFIGURE_DEPENDS page/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(OUTPUT ${page}
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${CHART_JS} -DPAGE=${page} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/bundle.cmake
  DEPENDS ${page_parts} ${CHART_JS} VERBATIM)
set_source_files_properties(page.S PROPERTIES
  OBJECT_DEPENDS ${page} COMPILE_DEFINITIONS PL_PAGE_PATH="${page}")
target_sources(pl_report PRIVATE page.S)
target_link_libraries(pl_report PRIVATE ZLIB::ZLIB)
