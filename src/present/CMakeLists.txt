pkg_check_modules(PACKERS REQUIRED IMPORTED_TARGET libprotobuf-c zlib)
pl_stage(present pl_analysis PkgConfig::PACKERS)

find_program(PROTOC_C protoc-c REQUIRED)
add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS export/pprof.proto
  COMMAND ${PROTOC_C} -I${CMAKE_CURRENT_SOURCE_DIR}/export --c_out=. pprof.proto)
target_sources(pl_present PRIVATE pprof.pb-c.c)
target_include_directories(pl_present SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The report's page evaluates laws with the command's own code, compiled to WebAssembly.
find_program(CLANG clang REQUIRED DOC "With lld, it builds WebAssembly")
file(GLOB evaluator_sources CONFIGURE_DEPENDS report/wasm/*.c
  ../data/law/law.c ../data/law/evaluate.c ../data/law/predict.c)
file(GLOB_RECURSE evaluator_headers report/wasm/*.h ../data/*.h)
set(evaluator ${CMAKE_CURRENT_BINARY_DIR}/evaluator.wasm)
add_custom_command(OUTPUT ${evaluator}
  COMMAND ${CLANG} @${CMAKE_CURRENT_SOURCE_DIR}/report/wasm/compile_flags.txt $<$<BOOL:${PERFLAW_WERROR}>:-Werror>
    -O2 -nostdlib -Wl,--no-entry ${evaluator_sources} -o ${evaluator}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/report/wasm
  DEPENDS ${evaluator_sources} ${evaluator_headers} report/wasm/compile_flags.txt COMMAND_EXPAND_LISTS VERBATIM)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, from the package libjs-chart.js")
file(GLOB page_parts CONFIGURE_DEPENDS report/page/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(OUTPUT ${page}
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${CHART_JS} -DWASM=${evaluator} -DPAGE=${page}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/report/page/bundle.cmake
  DEPENDS ${page_parts} ${CHART_JS} ${evaluator} VERBATIM)
set_source_files_properties(report/page.S PROPERTIES
  OBJECT_DEPENDS ${page} COMPILE_DEFINITIONS PL_PAGE_PATH="${page}")
target_sources(pl_present PRIVATE report/page.S)
