# libFuzzer comes with clang, whichever compiler builds the rest, so each fuzzer compiles its own sources.
find_program(CLANG clang REQUIRED)
set(data ${PROJECT_SOURCE_DIR}/tests/data)

# pl_fuzzer(NAME SOURCES PATTERN... [GENERATED FILE...] [FLAGS FLAG...] RUN_WITH OPTION...)
# defines the target fuzz_NAME and a short seeded run of it. The patterns are for files in src/.
function(pl_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;GENERATED;FLAGS;RUN_WITH")
  set(target fuzz_${name})
  list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  # Never built: it gives clang-tidy the flags of the harness.
  add_library(${target}_flags OBJECT EXCLUDE_FROM_ALL ${target}.c)
  target_link_libraries(${target}_flags PRIVATE pl_host)
  target_compile_definitions(${target}_flags PRIVATE PL_TEST_DATA="${data}")
  add_custom_command(
    OUTPUT ${target}.bin
    COMMAND ${CLANG} -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE
            -DPERFLAW_VERSION="${PROJECT_VERSION}" -DPL_TEST_DATA="${data}" -I${PROJECT_SOURCE_DIR}/src
            ${GLIB_CFLAGS} ${CMAKE_CURRENT_SOURCE_DIR}/${target}.c ${sources} ${arg_GENERATED} ${arg_FLAGS}
            ${GLIB_LDFLAGS} ${GSL_LDFLAGS} -lm -o ${target}.bin
    DEPENDS ${target}.c ${sources} ${arg_GENERATED} VERBATIM)
  add_custom_target(${target} DEPENDS ${target}.bin)
  add_test(NAME ${target}_build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${target})
  add_test(NAME ${target} COMMAND ./${target}.bin -seed=1 ${arg_RUN_WITH})
  set_tests_properties(${target}_build PROPERTIES FIXTURES_SETUP ${target} RESOURCE_LOCK build_tree)
  set_tests_properties(${target} PROPERTIES FIXTURES_REQUIRED ${target})
endfunction()

pl_fuzzer(law_file
  SOURCES data/law/parse*.c data/law/file*.c data/law/scan*.c data/law/contract.c data/law/totals*.c
          data/law/law.c data/law/text.c data/law/curve.c data/law/growth*.c data/law/evaluate.c
          data/law/predict.c data/profile/calls.c data/profile/run.c base/json.c
          base/arrays.c base/error.c base/names.c base/rust_paths.c base/abbreviate.c base/short_names.c base/save.c base/text.c data/profile/guess.c
  FLAGS -ljansson
  RUN_WITH -runs=5000 -seed_inputs=${data}/version-1.laws,${data}/version-3.laws,${data}/version-3-totals.laws)

# Its input only chooses edits, so tracing comparisons would slow it to no purpose.
pl_fuzzer(profile
  SOURCES base/*.c data/profile/*.c analysis/graph/*.c analysis/explain/*.c
          analysis/excess/excess.c analysis/excess/inputs.c analysis/excess/machine.c analysis/excess/of_*.c
          analysis/excess/trail.c analysis/excess/unsampled.c data/law/totals.c
          data/export/*.c present/export/*.c data/law/evaluate.c data/law/law.c
          data/law/predict.c data/law/text.c data/law/curve.c data/law/growth*.c analysis/infer/core_speed.c analysis/stats/least_squares.c
          analysis/stats/proportion.c analysis/stats/quantile.c analysis/stats/sampling.c
          data/import/pool.c present/terminal/profile_info.c present/terminal/fleet_info.c
  GENERATED ${PROJECT_BINARY_DIR}/src/present/pprof.pb-c.c
  FLAGS -O1 -fno-sanitize-coverage=trace-cmp -I${PROJECT_BINARY_DIR}/src/present
        -lsqlite3 -lcsv -ljansson -lprotobuf-c -lz
  RUN_WITH -runs=500 -len_control=0 -max_len=42)
